#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"

namespace databuild {

enum class FileKind : uint8_t { kFile, kFolder, kLink, kOther };

struct FileStatus {
  FileKind kind = FileKind::kOther;
  uint64_t size = 0;
  /// Nanoseconds since 1970. No program can set `changed` (ctime) back.
  int64_t modified = 0;
  int64_t changed = 0;
  uint64_t inode = 0;

  bool operator==(const FileStatus&) const = default;
};

struct FolderEntry {
  std::string name;
  /// Of a link itself, not of its target.
  FileStatus status;
};

/// Follows links. Nullopt when there is nothing at the path.
std::optional<FileStatus> StatusOf(const std::string& path);
/// Whether a second save, within the clock's resolution of `now`, could leave this status as it is.
bool IsTooRecent(const FileStatus& status, int64_t now);
bool IsFile(const std::string& path);
bool IsFolder(const std::string& path);

/// In no particular order, without `.` and `..`.
Result<std::vector<FolderEntry>> ListFolder(const std::string& path);
/// Every file below `folder`, as sorted relative paths. Leaves out dot files and links to folders.
Result<std::vector<std::string>> ListTree(const std::string& folder);

/// Absolute, with no links in it, and in the case that the disk has. Nullopt when the path leads
/// nowhere.
std::optional<std::string> RealPath(const std::string& path);
/// Absolute and without `.` or `..`, from `base` or else the current folder. Need not exist.
std::string AbsolutePath(const std::string& path, const std::string& base = "");

Status MakeFolders(const std::string& path);
/// Removes a file, or a folder and all below it. Succeeds when there is nothing there.
Status RemovePath(const std::string& path);
/// Removes a folder only when it is empty.
bool RemoveEmptyFolder(const std::string& path);
/// Makes the folders above `to`, and replaces a file that is there.
Status MovePath(const std::string& from, const std::string& to);

}  // namespace databuild
