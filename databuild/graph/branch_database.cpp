#include "databuild/graph/branch_database.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/path.h"
#include "core/platform/folder.h"
#include "store/remove_database.h"

namespace databuild {
namespace {

constexpr size_t kBranchesKept = 8;

// A rollback journal writes a first build's pages once, where a write-ahead log would write them
// twice. The lock is not exclusive, as a server reads the last commit while a build runs.
constexpr DatabaseSchema kSchema = {.version = 5,
                                    .pragmas =
                                        "PRAGMA page_size=8192; PRAGMA synchronous=NORMAL;"
                                        "PRAGMA cache_size=-32768;",
                                    .tables = R"sql(
      CREATE TABLE properties(name BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
      CREATE TABLE source_folders(folder BLOB PRIMARY KEY, fingerprint BLOB) WITHOUT ROWID;
      CREATE TABLE source_files(folder BLOB PRIMARY KEY, files BLOB);

      CREATE TABLE assets(key INTEGER PRIMARY KEY, asset_group INTEGER, generation INTEGER,
                          retry INTEGER, record BLOB);
      CREATE INDEX assets_by_generation ON assets(asset_group, generation);
      CREATE INDEX assets_to_retry ON assets(retry) WHERE retry = 1;
      CREATE TABLE asset_groups(asset_group INTEGER PRIMARY KEY, assets INTEGER, generation INTEGER);
      CREATE TABLE tallies(asset_group INTEGER, suffix BLOB, assets INTEGER,
                           PRIMARY KEY(asset_group, suffix)) WITHOUT ROWID;
      CREATE TABLE rule_matches(rule INTEGER PRIMARY KEY, assets INTEGER);
      CREATE TABLE asset_references(name INTEGER, kind INTEGER, user INTEGER,
                                    PRIMARY KEY(name, kind, user)) WITHOUT ROWID;

      CREATE TABLE compilers(id INTEGER PRIMARY KEY, record BLOB);
      CREATE TABLE built_groups(compiler INTEGER, asset_group INTEGER, generation INTEGER,
                                PRIMARY KEY(compiler, asset_group)) WITHOUT ROWID;
      CREATE TABLE compiled_assets(key INTEGER PRIMARY KEY, noisy INTEGER, record BLOB);
      CREATE INDEX compiled_assets_to_report ON compiled_assets(noisy) WHERE noisy = 1;
      CREATE TABLE compiled_asset_references(key INTEGER PRIMARY KEY, entries BLOB);
      CREATE TABLE requirement_users(target INTEGER, compiler INTEGER, asset INTEGER,
                                     PRIMARY KEY(target, compiler, asset)) WITHOUT ROWID;
      CREATE TABLE suspects(compiler INTEGER, asset INTEGER,
                            PRIMARY KEY(compiler, asset)) WITHOUT ROWID;
      CREATE TABLE manifest_shards(compiler INTEGER, variant BLOB, shards BLOB,
                                   PRIMARY KEY(compiler, variant));
    )sql"};

std::string FileNameFor(const std::string& branch) {
  if (branch.empty()) return "default.db";
  std::string readable = branch.substr(0, 60);
  std::ranges::replace_if(
      readable, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}-{:016x}.db", readable, Hash64(branch));
}

bool IsBranchFileName(std::string_view name) {
  const std::string_view tail = name.substr(name.rfind('-') + 1);
  return name == FileNameFor("") ||
         (tail.ends_with(".db") &&
          FromHex(tail.substr(0, tail.size() - 3)).value_or("").size() == sizeof(uint64_t));
}

Status SeedFromNewest(const StatePaths& state, const std::string& path) {
  const std::vector<FolderEntry> others = BranchFilesIn(state);
  for (size_t i = 0; i + kBranchesKept <= others.size(); ++i)
    DB_TRY(RemoveDatabase(others[i].name));
  if (others.empty()) return {};
  DB_ASSIGN(const auto newest, Database::Open(others.back().name, kSchema));
  return newest->CopyTo(path);
}

}  // namespace

Result<std::unique_ptr<Database>> OpenBranchDatabase(const StatePaths& state,
                                                     const std::string& branch,
                                                     ByteView store_identity,
                                                     std::vector<Diagnostic>* warnings) {
  const std::string path = BranchDatabasePath(state, branch);
  // Without a seed the build is slower, and no less right.
  if (!IsFile(path)) static_cast<void>(SeedFromNewest(state, path));
  DB_ASSIGN(std::unique_ptr<Database> database, Database::Open(path, kSchema));
  const Bytes known = GetProperty(*database, "store");
  const bool damaged = database->replaces_damaged() || !database->status().ok();
  const bool lost = known.empty() && IsFolder(state.Manifests().folder);
  if (warnings != nullptr && (damaged || lost || (!known.empty() && known != store_identity))) {
    warnings->push_back(
        Warning(codes::kRescan,
                fmt::format("{}, so every source is looked at again",
                            damaged ? "the branch's database was damaged"
                            : lost  ? "the branch's database was gone or outdated"
                                    : "the cache has been replaced, repaired or cleaned"),
                "none: results that the cache still has are not compiled again"));
  }
  if (!database->status().ok() || (!known.empty() && known != store_identity)) {
    database.reset();
    DB_TRY(RemoveDatabase(path));
    DB_ASSIGN(database, Database::Open(path, kSchema));
  }
  database->Begin();
  SetProperty(*database, "store", store_identity);
  return database;
}

std::string BranchDatabasePath(const StatePaths& state, const std::string& branch) {
  return JoinPath(state.Branches(), FileNameFor(branch));
}

Result<std::unique_ptr<Database>> OpenBranchFile(const std::string& path, Opening opening) {
  return Database::Open(path, kSchema, opening);
}

std::vector<FolderEntry> BranchFilesIn(const StatePaths& state) {
  const std::string folder = state.Branches();
  Result<std::vector<FolderEntry>> files = ListFolder(folder);
  if (!files.ok()) return {};
  std::erase_if(*files, [](const FolderEntry& file) { return !IsBranchFileName(file.name); });
  for (FolderEntry& file : *files) file.name = JoinPath(folder, file.name);
  std::ranges::sort(*files, {}, [](const FolderEntry& file) { return file.status.modified; });
  return *std::move(files);
}

bool IsOfStore(Database& database, ByteView store_identity) {
  return GetProperty(database, "store") == store_identity;
}

Status VouchForStore(const std::string& path, ByteView old_identity, ByteView identity) {
  const std::optional<FileStatus> before = StatusOf(path);
  DB_ASSIGN(auto database, OpenBranchFile(path));
  if (!before || !IsOfStore(*database, old_identity)) return {};
  database->Begin();
  SetProperty(*database, "store", identity);
  // These name manifests, which may have gone.
  database->Run("DELETE FROM manifest_shards");
  database->Run("DELETE FROM properties WHERE CAST(name AS TEXT) LIKE 'references of %'");
  DB_TRY(database->Commit());
  database.reset();
  // Its age says when the branch was last built.
  TouchFile(path, before->modified);
  return {};
}

Bytes GetProperty(Database& database, std::string_view name) {
  return database.QueryBlob("SELECT value FROM properties WHERE name = ?", name).value_or("");
}

void SetProperty(Database& database, std::string_view name, ByteView value) {
  if (GetProperty(database, name) != value)
    database.Run("REPLACE INTO properties VALUES(?, ?)", name, value);
}

}  // namespace databuild
