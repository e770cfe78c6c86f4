#include "core/platform/lock_file.h"

#include <thread>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"

namespace databuild {

Result<File> WaitForLock(const std::string& path, const std::function<void()>& waiting) {
  DB_TRY(MakeFolders(std::string(FolderOf(path))));
  DB_ASSIGN(File lock, File::OpenToWrite(path));
  for (bool first = true;; first = false) {
    DB_ASSIGN(const bool taken, lock.TryLock());
    if (taken) return lock;
    if (first && waiting) waiting();
    if (Interrupted()) return InterruptedError();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace databuild
