#include "core/platform/folder_sync.h"

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"
#include "core/platform/native.h"

namespace databuild {

Status SyncFolderAndAbove(const std::string& folder) {
  std::string at = RealPath(folder).value_or(folder);
  // A folder that this user cannot read was there before.
  for (const auto device = native::DeviceOf(at); device && native::DeviceOf(at) == device;
       at = std::string(FolderOf(at))) {
    DB_TRY(SyncPath(at));
    if (IsTopFolder(at)) break;
  }
  return {};
}

}  // namespace databuild
