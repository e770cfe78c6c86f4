// Turning a workspace's files into what a commit or a shelf sends.
#pragma once
#include "databuild/project/open_project.h"
#include "databuild/source/asset_filter.h"
#include "databuild/workspace/changes.h"

namespace databuild {

/// Gives entries their names and types, by the project's rules. Any thread may use it.
class EntryNamer {
 public:
  /// `prefix` is the assets folder, from the project's.
  EntryNamer(const OpenProject& open, std::string prefix)
      : open_(open), prefix_(std::move(prefix)), filter_(open.project(), {}) {}

  /// Keeps its id.
  void Name(Entry& entry) const;

 private:
  const OpenProject& open_;
  const std::string prefix_;
  const AssetFilter filter_;
};

/// Uploads the files of `changes` from the disk, and describes them.
Result<std::vector<repository::Change>> SendFiles(Workspace& copy, const EntryNamer& namer,
                                                  const std::vector<LocalChange>& changes);

/// Streams a file, and fails with codes::kSourceChanged unless it is `id`.
ByteSource CheckedFile(const std::string& root, const std::string& path,
                       const repository::FileId& id);

}  // namespace databuild
