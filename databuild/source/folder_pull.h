#pragma once
#include "databuild/project/project.h"
#include "databuild/source/asset_filter.h"
#include "databuild/source/source_reader.h"
#include "databuild/source/source_table.h"

namespace databuild {

/// Brings the source table up to date with the assets folder, in parallel. A folder whose
/// fingerprint is the same costs its listing alone, and a file whose status is the same is not
/// read.
Result<SourceChanges> PullFolder(const Project& project, const AssetFilter& filter,
                                 SourceTable& table, SourceReader& reader);

/// A project whose sources are the files of its assets folder.
class FolderOrigin : public SourceOrigin {
 public:
  /// `project` must outlive the origin.
  explicit FolderOrigin(const Project& project) : project_(project) {}

  Result<SourceChanges> Pull(const AssetFilter& filter, SourceTable& table,
                             SourceReader& reader) override {
    return PullFolder(project_, filter, table, reader);
  }
  void Distrust(SourceTable& table, const std::string& path) override { table.Distrust(path); }

 private:
  const Project& project_;
};

}  // namespace databuild
