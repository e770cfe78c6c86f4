#include "core/platform/read_watch.h"

namespace databuild {

// It would take a driver, or code put into the program.
Result<std::unique_ptr<ReadWatch>> ReadWatch::Around(const std::function<void()>& /*start*/) {
  return Error(codes::kUnwatchable, "Windows does not show what a program reads", "");
}

void ReadWatch::Answer() {}

void ReadWatch::MarkTime() {}

}  // namespace databuild
