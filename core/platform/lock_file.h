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

/// Whether another has an exclusive lock on a file, which may be open only to read.
Result<bool> IsLockedByAnother(const File& file);

}  // namespace databuild
