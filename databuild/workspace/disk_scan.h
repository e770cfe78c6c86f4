#pragma once
#include "databuild/source/change_hints.h"
#include "databuild/source/source_reader.h"
#include "databuild/source/source_table.h"
#include "databuild/workspace/workspace.h"

namespace databuild {

/// The assets that are on a workspace's disk, as a folder project would see them. It is a cache,
/// and is used under the workspace's lock.
class DiskScan {
 public:
  /// Looks at the disk, and announces what has changed since the last look to `copy`, if there is
  /// one.
  static Result<std::unique_ptr<DiskScan>> Run(Workspace* copy, const Project& project,
                                               const AssetFilter& filter, SourceReader& reader,
                                               const std::vector<std::string>& distrusted = {},
                                               const ChangeHints& hints = {});

  /// The same for the files that a repository keeps and no build reads.
  static Result<std::unique_ptr<DiskScan>> RunOnUnbuilt(Workspace* copy, const Project& project);

  SourceTable& table() { return table_; }
  /// About links and folders.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  Status status() const { return database_->status(); }

 private:
  static Result<std::unique_ptr<DiskScan>> Open(const std::string& path);
  Status Look(Workspace* copy, const Project& project, const AssetFilter& filter,
              SourceReader& reader, const ChangeHints& hints);
  explicit DiskScan(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  std::unique_ptr<Database> database_;
  SourceTable table_{*database_};
  std::vector<Diagnostic> diagnostics_;
};

/// The assets folder from the project's, which a workspace needs it to be in.
Result<std::string> AssetsPrefix(const Project& project);

}  // namespace databuild
