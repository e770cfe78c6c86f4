#include "core/platform/network_drive.h"

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/native.h"
#include "core/platform/windows/win32.h"

namespace databuild {

// A mapped drive's real path is that of its share.
bool IsOnNetworkDrive(const std::string& path) {
  const std::string root(RootOf(RealPath(path).value_or("")));
  return root.starts_with("//") ||
         (!root.empty() && GetDriveTypeW(win32::PlainPath(root).c_str()) == DRIVE_REMOTE);
}

// The client's cache answers for a name, but not for a file that is opened to be read.
void RefreshStatus(const std::string& path) { win32::Open(path, GENERIC_READ); }

Result<std::string> native::OwnLocalFolder() {
  std::string folder = JoinPath(FolderForTemporaries(), "databuild-" + UserId());
  if (!MakePrivateFolder(folder) && !IsFolder(folder)) return IoError("make the folder", folder);
  return folder;
}

}  // namespace databuild
