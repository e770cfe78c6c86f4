#pragma once
#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "databuild/jobs/observer.h"

namespace databuild {

/// Shows progress on standard error: a bar on a terminal, and plain lines off one.
class Progress final : public BuildObserver {
 public:
  Progress();

  void Waiting() override;
  void StartPhase(std::string_view verb, size_t steps) override;
  void Advance(std::string_view path) override;
  void EndPhase() override;

 private:
  using Clock = std::chrono::steady_clock;

  void DrawBar(std::string_view path);

  const std::optional<int> terminal_width_;
  std::mutex mutex_;  // Guards all below.
  std::string verb_;
  size_t steps_ = 0;
  size_t done_ = 0;
  Clock::time_point next_update_;
};

}  // namespace databuild
