#include "core/platform/network_drive.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>

#include "core/platform/native.h"

namespace databuild {
namespace {

constexpr uint32_t kGfs2 = 0x01161970;
constexpr uint32_t kGpfs = 0x47504653;
constexpr uint32_t kLustre = 0x0bd00bd0;
constexpr uint32_t kBeeGfs = 0x19830326;
constexpr uint32_t kVirtualBox = 0x786f4256;
constexpr uint32_t kNetworkFileSystems[] = {NFS_SUPER_MAGIC,
                                            SMB_SUPER_MAGIC,
                                            CIFS_SUPER_MAGIC,
                                            SMB2_SUPER_MAGIC,
                                            CEPH_SUPER_MAGIC,
                                            V9FS_MAGIC,
                                            AFS_SUPER_MAGIC,
                                            AFS_FS_MAGIC,
                                            CODA_SUPER_MAGIC,
                                            OCFS2_SUPER_MAGIC,
                                            FUSE_SUPER_MAGIC,
                                            kGfs2,
                                            kGpfs,
                                            kLustre,
                                            kBeeGfs,
                                            kVirtualBox};

}  // namespace

bool IsOnNetworkDrive(const std::string& path) {
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(kNetworkFileSystems, static_cast<uint32_t>(system.f_type)) > 0;
}

void RefreshStatus(const std::string& path) {
  struct statx status {};
  statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
}

Result<std::string> native::OwnLocalFolder() {
  const std::string folder =
      fmt::format("{}/databuild-{}", IsFolder("/dev/shm") ? "/dev/shm" : "/tmp", geteuid());
  struct stat status {};
  if ((!MakePrivateFolder(folder) && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    return IoError("make the folder", folder);
  if (S_ISDIR(status.st_mode) && status.st_uid == geteuid()) return folder;
  return Error(codes::kNetworkDrive, folder + ", which a network drive needs, is not your folder",
               "have it removed");
}

}  // namespace databuild
