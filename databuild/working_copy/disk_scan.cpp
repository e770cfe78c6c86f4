#include "databuild/working_copy/disk_scan.h"

#include "core/path.h"
#include "databuild/source/folder_pull.h"

namespace databuild {
namespace {

constexpr DatabaseSchema kSchema = {
    .version = 2, .pragmas = "PRAGMA page_size=8192; PRAGMA synchronous=NORMAL;", .tables = R"sql(
      CREATE TABLE properties(name BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
      CREATE TABLE source_folders(folder BLOB PRIMARY KEY, fingerprint BLOB) WITHOUT ROWID;
      CREATE TABLE source_files(folder BLOB PRIMARY KEY, files BLOB);
    )sql"};

}  // namespace

Result<std::string> AssetsPrefix(const Project& project) {
  if (IsWithin(project.assets_folder, project.root))
    return *ResolveName("", project.assets_folder.substr(project.root.size()));
  return Error("bad-path", "the assets folder is outside the project, and so outside the workspace",
               "move it into the project's folder")
      .In(std::string(kProjectFile));
}

Result<std::unique_ptr<DiskScan>> DiskScan::Run(WorkingCopy* copy, const Project& project,
                                                const AssetFilter& filter, SourceReader& reader,
                                                const std::vector<std::string>& distrusted,
                                                const ChangeHints& hints) {
  DB_ASSIGN(const std::string prefix, AssetsPrefix(project));
  DB_ASSIGN(auto database, Database::Open(project.StateFolder() + "/disk.db", kSchema));
  database->Begin();
  std::unique_ptr<DiskScan> scan(new DiskScan(std::move(database)));
  for (const std::string& path : distrusted) scan->table_.Distrust(path);
  DB_ASSIGN(SourceChanges changes, PullFolder(project, filter, scan->table_, reader, hints));
  scan->diagnostics_ = std::move(changes.diagnostics);
  std::vector<std::string> paths;
  paths.reserve(changes.removed.size() + changes.changed.size());
  for (const std::string& path : changes.removed) paths.push_back(JoinPath(prefix, path));
  for (const SourceFile& file : changes.changed) paths.push_back(JoinPath(prefix, file.path));
  // The feed first, so that a crash repeats an announcement rather than losing one.
  if (copy != nullptr) {
    copy->Announce(paths);
    DB_TRY(copy->Commit());
  }
  DB_TRY(scan->database_->Commit());
  return scan;
}

}  // namespace databuild
