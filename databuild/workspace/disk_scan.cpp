#include "databuild/workspace/disk_scan.h"

#include "core/path.h"
#include "databuild/source/folder_pull.h"

namespace databuild {
namespace {

constexpr DatabaseSchema kSchema = {
    .version = 3, .pragmas = "PRAGMA page_size=8192; PRAGMA synchronous=NORMAL;", .tables = R"sql(
      CREATE TABLE properties(name BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
      CREATE TABLE source_folders(folder BLOB PRIMARY KEY, fingerprint BLOB) WITHOUT ROWID;
      CREATE TABLE source_files(folder BLOB PRIMARY KEY, files BLOB);
    )sql"};

}  // namespace

Result<std::string> AssetsPrefix(const Project& project) {
  if (IsWithin(project.assets_folder, project.root))
    return *ResolveName("", project.assets_folder.substr(project.root.size()));
  return Error(codes::kBadPath,
               "the assets folder is outside the project, and so outside the workspace",
               "move it into the project's folder")
      .In(std::string(kProjectFile));
}

Result<std::unique_ptr<DiskScan>> DiskScan::Run(Workspace* copy, const Project& project,
                                                const AssetFilter& filter, SourceReader& reader,
                                                const std::vector<std::string>& distrusted,
                                                const ChangeHints& hints) {
  DB_ASSIGN(auto scan, Open(project.state().DiskScan()));
  for (const std::string& path : distrusted) scan->table_.Distrust(path);
  DB_TRY(scan->Look(copy, project, filter, reader, hints));
  return scan;
}

Result<std::unique_ptr<DiskScan>> DiskScan::RunOnUnbuilt(Workspace* copy, const Project& project) {
  DB_ASSIGN(auto scan, Open(project.state().UnbuiltScan()));
  SourceReader reader(project.assets_folder, 0, "");
  DB_TRY(scan->Look(copy, project, AssetFilter(project, {}, Wanted::kUnbuilt), reader, {}));
  return scan;
}

Result<std::unique_ptr<DiskScan>> DiskScan::Open(const std::string& path) {
  DB_ASSIGN(auto database, Database::Open(path, kSchema));
  database->Begin();
  return std::unique_ptr<DiskScan>(new DiskScan(std::move(database)));
}

Status DiskScan::Look(Workspace* copy, const Project& project, const AssetFilter& filter,
                      SourceReader& reader, const ChangeHints& hints) {
  DB_ASSIGN(const std::string prefix, AssetsPrefix(project));
  DB_ASSIGN(SourceChanges changes,
            PullFolder(project, filter, table_, reader, hints, Sidecars::kEveryEngines));
  diagnostics_ = std::move(changes.diagnostics);
  std::vector<std::string> paths;
  paths.reserve(changes.removed.size() + changes.changed.size());
  for (const std::string& path : changes.removed) paths.push_back(JoinPath(prefix, path));
  for (const SourceFile& file : changes.changed) paths.push_back(JoinPath(prefix, file.path));
  // The feed first, so that a crash repeats an announcement rather than losing one.
  if (copy != nullptr) {
    copy->Announce(paths);
    DB_TRY(copy->Commit());
  }
  return database_->Commit();
}

}  // namespace databuild
