// Running a program while seeing each file that it, or any that it starts, opens to read.
#pragma once
#include <functional>

#include "core/platform/program.h"

namespace databuild {

/// Hears the real path of each file that was there, unchanged, before the program started.
using ReadObserver = std::function<void(const std::string& path)>;

/// As RunProgram. The error "unwatchable" where the system does not allow this.
Result<ProgramExit> RunWatchedProgram(const std::vector<std::string>& arguments,
                                      const std::string& folder, std::chrono::seconds timeout,
                                      const ReadObserver& observer);

}  // namespace databuild
