#include "core/platform/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/system.h"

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

Status CollectTree(const std::string& root, const std::string& folder,
                   std::vector<std::string>& files) {
  DB_ASSIGN(const auto entries, ListFolder(JoinPath(root, folder)));
  for (const FolderEntry& entry : entries) {
    if (entry.name.starts_with('.')) continue;
    std::string path = JoinPath(folder, entry.name);
    if (entry.status.kind == FileKind::kFolder) {
      DB_TRY(CollectTree(root, path, files));
    } else if (entry.status.kind == FileKind::kFile || IsFile(JoinPath(root, path))) {
      files.push_back(std::move(path));
    }
  }
  return {};
}

}  // namespace

std::optional<FileStatus> StatusOf(const std::string& path) {
  struct stat raw {};
  if (stat(path.c_str(), &raw) != 0) return std::nullopt;
  return Convert(raw);
}

bool IsTooRecent(const FileStatus& status, int64_t now) {
  const bool coarse = status.changed % kNanosecondsPerSecond == 0;
  const int64_t resolution = coarse ? 2 * kNanosecondsPerSecond : kNanosecondsPerSecond / 50;
  const auto close = [&](int64_t time) {
    return time > now - resolution && time < now + resolution;
  };
  return close(status.changed) || close(status.modified);
}

bool IsFile(const std::string& path) {
  return StatusOf(path).value_or(FileStatus{}).kind == FileKind::kFile;
}

bool IsFolder(const std::string& path) {
  return StatusOf(path).value_or(FileStatus{}).kind == FileKind::kFolder;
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

Result<std::vector<std::string>> ListTree(const std::string& folder) {
  std::vector<std::string> files;
  DB_TRY(CollectTree(folder, "", files));
  std::ranges::sort(files);
  return files;
}

std::optional<std::string> RealPath(const std::string& path) {
  std::error_code code;
  const fs::path real = fs::canonical(path, code);
  if (code) return std::nullopt;
  return real.string();
}

std::string AbsolutePath(const std::string& path, const std::string& base) {
  std::error_code ignored;
  const fs::path from = base.empty() ? fs::current_path(ignored) : fs::path(base);
  std::string absolute = (from / path).lexically_normal().string();
  if (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return absolute;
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

Status MovePath(const std::string& from, const std::string& to) {
  DB_TRY(MakeFolders(std::string(FolderOf(to))));
  if (rename(from.c_str(), to.c_str()) != 0) return IoError("move", from + " to " + to);
  return {};
}

}  // namespace databuild
