#pragma once
#include <functional>
#include <string>

#include "core/platform/file.h"

namespace databuild {

/// Waits for an exclusive lock, which lasts until the file closes. Calls `waiting`, which may be
/// empty, once if it must wait.
Result<File> WaitForLock(const std::string& path, const std::function<void()>& waiting);

/// The same, for a lock that others may hold too.
Result<File> WaitForSharedLock(const std::string& path, const std::function<void()>& waiting);

}  // namespace databuild
