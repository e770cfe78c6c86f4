#include "core/platform/lock_file.h"

#include <sys/file.h>

#include <cerrno>
#include <thread>

#include "core/platform/sharing.h"
#include "core/platform/system.h"

namespace databuild {

namespace {

Result<File> Wait(const std::string& path, int kind, const std::function<void()>& waiting) {
  DB_ASSIGN(File lock, OpenSharedToWrite(path));
  for (bool first = true;; first = false) {
    if (flock(lock.descriptor(), kind | LOCK_NB) == 0) return lock;
    if (errno != EWOULDBLOCK) return IoError("lock", path);
    if (first && waiting) waiting();
    if (Interrupted()) return InterruptedError();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

Result<File> WaitForLock(const std::string& path, const std::function<void()>& waiting) {
  return Wait(path, LOCK_EX, waiting);
}

Result<File> WaitForSharedLock(const std::string& path, const std::function<void()>& waiting) {
  return Wait(path, LOCK_SH, waiting);
}

}  // namespace databuild
