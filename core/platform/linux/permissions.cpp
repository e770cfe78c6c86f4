#include "core/platform/permissions.h"

#include <sys/stat.h>

#include "core/platform/file.h"

namespace databuild {

bool IsReadOnly(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_mode & S_IWUSR) == 0;
}

bool IsExecutable(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IXUSR) != 0;
}

Status SetExecutable(const std::string& path, bool executable) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return IoError("read", path);
  const mode_t plain = status.st_mode & 0666;
  if (chmod(path.c_str(), executable ? plain | (plain & 0444) >> 2 : plain) != 0)
    return IoError("write", path);
  return {};
}

}  // namespace databuild
