#include "core/platform/sharing.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/path.h"

namespace databuild {

bool ShareLikeItsFolder(const std::string& path) {
  struct stat folder {};
  struct stat own {};
  if (stat(std::string(FolderOf(path)).c_str(), &folder) != 0 ||
      (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0 || lstat(path.c_str(), &own) != 0 ||
      own.st_uid != geteuid() || S_ISLNK(own.st_mode))
    return false;
  // A sticky folder that all may write, such as /tmp, is for keeping users' files apart.
  if ((folder.st_mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH)) return false;
  const bool regrouped = own.st_gid != folder.st_gid &&
                         chown(path.c_str(), static_cast<uid_t>(-1), folder.st_gid) == 0;
  const bool in_group = regrouped || own.st_gid == folder.st_gid;
  mode_t added = folder.st_mode & ((in_group ? S_IRWXG : 0) | S_IRWXO);
  added = S_ISDIR(own.st_mode) ? added | (in_group ? S_ISGID : 0) : added & ~(S_IXGRP | S_IXOTH);
  if ((own.st_mode & added) == added) return regrouped;
  return chmod(path.c_str(), (own.st_mode | added) & ~S_IFMT) == 0;
}

}  // namespace databuild
