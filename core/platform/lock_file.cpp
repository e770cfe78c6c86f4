#include "core/platform/lock_file.h"

#include <thread>

#include "core/platform/sharing.h"
#include "core/platform/system.h"

namespace databuild {

namespace {

Result<File> Wait(const std::string& path, Lock kind, const std::function<void()>& waiting) {
  DB_ASSIGN(File lock, OpenSharedToWrite(path));
  for (bool first = true;; first = false) {
    DB_ASSIGN(const bool locked, lock.TryLock(kind));
    if (locked) return lock;
    if (first && waiting) waiting();
    if (Interrupted()) return InterruptedError();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

Result<File> WaitForLock(const std::string& path, const std::function<void()>& waiting) {
  return Wait(path, Lock::kExclusive, waiting);
}

Result<File> WaitForSharedLock(const std::string& path, const std::function<void()>& waiting) {
  return Wait(path, Lock::kShared, waiting);
}

// NFS gives an exclusive lock only on a file that is open to write.
Result<bool> IsLockedByAnother(const File& file) {
  DB_ASSIGN(const bool locked, file.TryLock(Lock::kShared));
  return !locked;
}

}  // namespace databuild
