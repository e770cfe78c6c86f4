#include "core/platform/folder.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/file.h"
#include "core/platform/native.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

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

Result<std::vector<std::string>> ListTree(const std::string& folder) {
  std::vector<std::string> files;
  DB_TRY(CollectTree(folder, "", files));
  std::ranges::sort(files);
  return files;
}

std::string AbsolutePath(const std::string& path, const std::string& base) {
  std::string whole = WithSlashes(path);
  if (RootOf(whole).size() <= 1) {
    const std::string from = base.empty() ? native::CurrentFolder() : AbsolutePath(base);
    // On Windows, `/` is the root of the drive that it is read from.
    whole = IsAbsolute(whole) ? JoinPath(RootOf(from), whole.substr(1)) : JoinPath(from, whole);
  }
  std::string absolute(RootOf(whole));
  for (const std::string_view name : Split(std::string_view(whole).substr(absolute.size()), '/')) {
    if (name == "..") {
      absolute.resize(FolderOf(absolute).size());
    } else if (name != ".") {
      absolute = JoinPath(absolute, name);
    }
  }
  return absolute;
}

Status MovePath(const std::string& from, const std::string& to) {
  DB_TRY(MakeFolders(std::string(FolderOf(WithSlashes(to)))));
  if (!native::Rename(from, to)) return IoError("move", from + " to " + to);
  return {};
}

}  // namespace databuild
