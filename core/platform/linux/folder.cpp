#include "core/platform/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "core/platform/file.h"
#include "core/platform/native.h"

namespace databuild {
namespace {

namespace fs = std::filesystem;

FileStatus Convert(const struct stat& raw) {
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {.kind = S_ISREG(raw.st_mode)   ? FileKind::kFile
                  : S_ISDIR(raw.st_mode) ? FileKind::kFolder
                  : S_ISLNK(raw.st_mode) ? FileKind::kLink
                                         : FileKind::kOther,
          .size = static_cast<uint64_t>(raw.st_size),
          .modified = nanoseconds(raw.st_mtim),
          .changed = nanoseconds(raw.st_ctim),
          .inode = raw.st_ino};
}

Status Check(std::error_code code, std::string_view verb, const std::string& path) {
  if (!code) return {};
  errno = code.value();
  return IoError(verb, path);
}

}  // namespace

std::optional<FileStatus> StatusOf(const std::string& path) {
  struct stat raw {};
  if (stat(path.c_str(), &raw) != 0) return std::nullopt;
  return Convert(raw);
}

Result<std::vector<FolderEntry>> ListFolder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (folder == nullptr) return IoError("list", path);
  std::vector<FolderEntry> entries;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat raw {};
    if (fstatat(dirfd(folder.get()), entry->d_name, &raw, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({std::string(name), Convert(raw)});
    } else if (errno != ENOENT) {
      break;
    }
  }
  if (errno != 0) return IoError("list", path);
  return entries;
}

std::optional<std::string> RealPath(const std::string& path) {
  std::error_code code;
  const fs::path real = fs::canonical(path, code);
  if (code) return std::nullopt;
  return real.string();
}

Status MakeFolders(const std::string& path) {
  std::error_code code;
  if (!path.empty()) fs::create_directories(path, code);
  return Check(code, "make the folder", path);
}

Status RemovePath(const std::string& path) {
  std::error_code code;
  fs::remove_all(path, code);
  return Check(code, "remove", path);
}

bool RemoveEmptyFolder(const std::string& path) { return rmdir(path.c_str()) == 0; }

std::optional<FileStatus> native::OwnStatusOf(const std::string& path) {
  struct stat raw {};
  if (lstat(path.c_str(), &raw) != 0) return std::nullopt;
  return Convert(raw);
}

std::optional<uint64_t> native::DeviceOf(const std::string& path) {
  struct stat raw {};
  if (access(path.c_str(), R_OK) != 0 || stat(path.c_str(), &raw) != 0) return std::nullopt;
  return raw.st_dev;
}

std::string native::CurrentFolder() {
  std::error_code ignored;
  return fs::current_path(ignored).string();
}

Result<std::optional<Handle>> native::TryLockFolder(const std::string& path) {
  Handle folder(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY));
  if (!folder.is_open()) return IoError("open", path);
  const bool taken = flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return taken ? std::nullopt : std::optional(std::move(folder));
}

bool native::CanMoveBetween(const std::string& one, const std::string& other) {
  const std::string absent = "/.databuild-absent";
  return Rename(one + absent, other + absent) || errno != EXDEV;
}

bool native::MakeStandIn(const std::string& model, const std::string& path) {
  struct stat status {};
  return stat(model.c_str(), &status) == 0 &&
         mkdir(path.c_str(), (status.st_mode & 07777) | S_IRWXU) == 0;
}

bool native::Exchange(const std::string& one, const std::string& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

bool native::MakePrivateFolder(const std::string& path) { return mkdir(path.c_str(), 0700) == 0; }

}  // namespace databuild
