// What differs between a workspace and the versions that it is based on.
#pragma once
#include <set>

#include "databuild/project/project.h"
#include "databuild/workspace/workspace.h"

namespace databuild {

enum class ChangeKind : uint8_t { kUnchanged, kModified, kAdded, kDeleted, kArchived, kUntracked };

std::string_view NameOf(ChangeKind kind);

struct LocalChange {
  std::string path;
  ChangeKind kind = ChangeKind::kUnchanged;
  std::optional<Entry> base;
  /// None for a deletion.
  std::optional<Content> content;
  bool project_file = false;
  bool checked_out = false;
  /// Someone has committed the file since `base`.
  bool stale = false;

  bool is_pending() const {
    return kind != ChangeKind::kUnchanged && kind != ChangeKind::kUntracked;
  }
};

/// The files on the disk that a build needs before it can start: the project file, the id file,
/// schemas, tools and plug-ins. Paths are from the project's folder.
Result<std::set<std::string>> ProjectFilesOf(const Project& project);

/// In path order. An unchanged file is listed only when it is checked out. An asset that is merely
/// absent from the disk is no change.
Result<std::vector<LocalChange>> FindChanges(Workspace& copy, const Project& project);

/// Whether `path` is at or below one of `paths`, or there are none.
bool IsChosen(const std::string& path, const std::vector<std::string>& paths);

}  // namespace databuild
