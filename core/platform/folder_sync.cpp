#include "core/platform/folder_sync.h"

#include <sys/stat.h>

#include <optional>

#include "core/platform/folder.h"

namespace databuild {

Status SyncFolderAndAbove(const std::string& folder) {
  std::optional<dev_t> device;
  for (std::string at = RealPath(folder).value_or(folder);; at = AbsolutePath("..", at)) {
    Result<File> file = File::OpenToRead(at);
    struct stat status {};
    // A folder that this user cannot read was there before.
    if (!file.ok() || fstat(file->descriptor(), &status) != 0) return {};
    if (device && *device != status.st_dev) return {};
    device = status.st_dev;
    DB_TRY(file->Sync());
    if (at == "/") return {};
  }
}

}  // namespace databuild
