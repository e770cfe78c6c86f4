#include "repository/snapshot.h"

#include <zstd.h>

#include "core/path.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild::repository {
namespace {

// A rollback journal, as the workspace's lock keeps other processes out and a seed is one file.
constexpr DatabaseSchema kSchema = {
    .version = 1,
    .pragmas = "PRAGMA page_size=8192; PRAGMA synchronous=EXTRA; PRAGMA cache_size=-65536;",
    .tables = R"sql(
      CREATE TABLE snapshot_assets(folder BLOB, name BLOB, record BLOB,
                                   PRIMARY KEY(folder, name)) WITHOUT ROWID;
      CREATE TABLE snapshot_folders(folder BLOB PRIMARY KEY, commit_id INTEGER) WITHOUT ROWID;
      CREATE TABLE asset_names(name BLOB, path BLOB, PRIMARY KEY(name, path)) WITHOUT ROWID;
      CREATE TABLE other_files(path BLOB PRIMARY KEY) WITHOUT ROWID;

      CREATE TABLE properties(name BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
      CREATE TABLE committed_assets(path BLOB PRIMARY KEY, record BLOB);
      CREATE TABLE local_assets(path BLOB PRIMARY KEY, record BLOB);
      CREATE TABLE local_operations(id INTEGER PRIMARY KEY, state INTEGER, record BLOB);
      CREATE TABLE feed(sequence INTEGER PRIMARY KEY, path BLOB);
    )sql",
    .precious = true};

constexpr size_t kPiece = size_t{1} << 20;

Diagnostic BadSeed(size_t code) {
  return Error(codes::kDamagedFile,
               std::string("the seed database cannot be read: ") + ZSTD_getErrorName(code),
               "run `databuild repo seed`");
}

}  // namespace

Result<std::unique_ptr<Database>> OpenWorkspaceDatabase(const std::string& path) {
  return Database::Open(path, kSchema);
}

Status CompressSeed(const std::string& database, const std::string& compressed) {
  DB_ASSIGN(const File from, File::OpenToRead(database));
  DB_ASSIGN(AtomicFile to, AtomicFile::Create(compressed));
  // A frame for each piece.
  Bytes frame(ZSTD_compressBound(kPiece), '\0');
  DB_TRY(from.Stream([&](ByteView piece) -> Status {
    const size_t size = ZSTD_compress(frame.data(), frame.size(), piece.data(), piece.size(), 3);
    if (ZSTD_isError(size) != 0) return BadSeed(size);
    return to.Append({frame.data(), size});
  }));
  return to.Commit(Durability::kLazy);
}

Status ExpandSeed(const ByteSource& compressed, const std::string& database) {
  DB_ASSIGN(AtomicFile to, AtomicFile::Create(database));
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  Bytes buffer(kPiece, '\0');
  DB_TRY(compressed([&](ByteView piece) -> Status {
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    for (bool full = false; in.pos < in.size || full;) {
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      const size_t code = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(code) != 0) return BadSeed(code);
      DB_TRY(to.Append({buffer.data(), out.pos}));
      full = out.pos == out.size;
    }
    return {};
  }));
  return to.Commit(Durability::kSynced);
}

void Snapshot::Apply(const Entry& entry) {
  const std::string_view folder = FolderOf(entry.path);
  const std::string_view name = FileNameOf(entry.path);
  if (entry.deleted && !entry.archived) {
    database_.Run("DELETE FROM snapshot_assets WHERE folder = ? AND name = ?", folder, name);
    database_.Run("DELETE FROM asset_names WHERE name = ? AND path = ?", Fold(name), entry.path);
  } else {
    database_.Run(
        "REPLACE INTO snapshot_assets VALUES(?, ?, ?)", folder, name,
        Encode(entry.guid, entry.commit, entry.archived, entry.project_file, entry.content));
    database_.Run("INSERT OR IGNORE INTO asset_names VALUES(?, ?)", Fold(name), entry.path);
  }
  database_.Run((entry.project_file || entry.guid.is_null()) && !entry.deleted
                    ? "INSERT OR IGNORE INTO other_files VALUES(?)"
                    : "DELETE FROM other_files WHERE path = ?",
                entry.path);
  if (last_noted_ && last_noted_->first == folder && last_noted_->second >= entry.commit) return;
  last_noted_.emplace(folder, entry.commit);
  database_.Run(
      "INSERT INTO snapshot_folders VALUES(?1, ?2) "
      "ON CONFLICT DO UPDATE SET commit_id = max(commit_id, ?2)",
      folder, entry.commit);
}

Entry Snapshot::Read(std::string_view folder, std::string_view name, ByteView record) {
  Entry entry{.path = JoinPath(folder, name)};
  if (!WireReader(record)
           .Read(entry.guid, entry.commit, entry.archived, entry.project_file, entry.content)
           .done()) {
    database_.ReportDamage();
  }
  entry.deleted = entry.archived;
  return entry;
}

std::optional<Entry> Snapshot::Find(std::string_view path) {
  Rows row = database_.Query("SELECT record FROM snapshot_assets WHERE folder = ? AND name = ?",
                             FolderOf(path), FileNameOf(path));
  if (!row.Next()) return std::nullopt;
  return Read(FolderOf(path), FileNameOf(path), row.Blob(0));
}

std::vector<Entry> Snapshot::InFolder(std::string_view folder) {
  std::vector<Entry> entries;
  for (Rows row = database_.Query(
           "SELECT name, record FROM snapshot_assets WHERE folder = ? ORDER BY name", folder);
       row.Next();) {
    entries.push_back(Read(folder, row.Blob(0), row.Blob(1)));
  }
  return entries;
}

std::map<std::string, int64_t> Snapshot::Folders() {
  std::map<std::string, int64_t> folders;
  for (Rows row = database_.Query("SELECT folder, commit_id FROM snapshot_folders"); row.Next();)
    folders.emplace_hint(folders.end(), row.Blob(0), row.Int(1));
  return folders;
}

std::vector<std::string> Snapshot::OtherFiles() {
  std::vector<std::string> paths;
  for (Rows row = database_.Query("SELECT path FROM other_files"); row.Next();)
    paths.emplace_back(row.Blob(0));
  return paths;
}

std::vector<std::string> Snapshot::Named(std::string_view folded, size_t limit) {
  std::vector<std::string> paths;
  for (Rows row =
           database_.Query("SELECT path FROM asset_names WHERE name >= ? AND name < ? LIMIT ?",
                           folded, std::string(folded) + '\xFF', limit);
       row.Next();) {
    paths.emplace_back(row.Blob(0));
  }
  return paths;
}

}  // namespace databuild::repository
