#include "core/platform/permissions.h"

#include "core/platform/file.h"
#include "core/platform/native.h"
#include "core/platform/private_file.h"
#include "core/platform/sharing.h"
#include "core/platform/windows/win32.h"

namespace databuild {

bool IsReadOnly(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(win32::NativePath(path).c_str());
  return (attributes & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY)) ==
         FILE_ATTRIBUTE_READONLY;
}

bool IsExecutable(const std::string& /*path*/) { return false; }

Status SetExecutable(const std::string& /*path*/, bool /*executable*/) { return {}; }

// Windows does this itself.
bool ShareLikeItsFolder(const std::string& /*path*/) { return false; }

Result<bool> CreatePrivateFile(const std::string& path, ByteView bytes) {
  Handle handle;
  const bool created = win32::ForUserAlone([&](SECURITY_ATTRIBUTES* attributes) {
    handle = win32::Own(CreateFileW(win32::NativePath(path).c_str(), GENERIC_WRITE,
                                    FILE_SHARE_READ | FILE_SHARE_DELETE, attributes, CREATE_NEW, 0,
                                    nullptr));
    return handle.is_open();
  });
  if (!created && GetLastError() == ERROR_FILE_EXISTS) return false;
  if (!created) return IoError("write", path);
  File file(std::move(handle), path);
  Status status = file.WriteAt(0, bytes);
  if (status.ok()) status = file.Sync();
  if (status.ok()) return true;
  native::RemoveFile(path);
  return status.error();
}

}  // namespace databuild
