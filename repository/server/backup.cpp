// A backup is itself a repository, on SQLite. Restoring is the same copy the other way.
#include <fmt/core.h>

#include <set>

#include "core/platform/folder.h"
#include "repository/server/handlers.h"
#include "repository/server/service.h"

namespace databuild::repository {
namespace {

constexpr size_t kFilesAtOnce = 4096;

Result<uint64_t> CopyFiles(Transaction& from, const FileStore& to) {
  std::set<FileId> needed;
  ForEachNeededFile(from.sql, [&](const FileId& file) {
    if (!to.Has(file)) needed.insert(file);
  });
  std::vector<std::pair<std::string, Digest>> copied;
  for (const FileId& file : needed) {
    const std::string path = from.files.PathOf(file.digest);
    DB_ASSIGN(const File source, File::OpenToRead(path));
    copied.emplace_back(to.Incoming() + "/copy-" + file.digest.Hex(), file.digest);
    DB_ASSIGN(AtomicFile copy, AtomicFile::Create(copied.back().first));
    DB_ASSIGN(const Digest read,
              source.StreamAndHash([&](ByteView piece) { return copy.Append(piece); }));
    if (read != file.digest)
      return Error(codes::kDamagedFile, path + " is damaged", "take it from another backup");
    DB_TRY(copy.Commit(Durability::kLazy));
    if (copied.size() == kFilesAtOnce) DB_TRY(to.Admit(std::exchange(copied, {})));
  }
  DB_TRY(to.Admit(copied));
  return needed.size();
}

void CopyTables(Sql& from, Sql& to) {
  for (const Table& table : Tables()) {
    // It ties a database to its own folder.
    if (table.name == "store") continue;
    to.Run(table.clear.c_str());
    std::vector<SqlValue> values(table.numbers.size());
    from.Each(table.select.c_str(), [&](const SqlRow& row) {
      for (int i = 0; i < std::ssize(values); ++i)
        values[i] = table.numbers[i] ? SqlValue(row.Int(i)) : SqlValue(row.Blob(i));
      to.Execute(table.insert.c_str(), values, [](const SqlRow&) {});
    });
  }
}

// A copy may only ever add commits.
Status CheckReplaceable(Transaction& from, Transaction& to, const std::string& folder,
                        bool replace) {
  const int64_t last = to.sql.Int("SELECT COALESCE(MAX(id), 0) FROM commits");
  if (last == 0 || (replace && from.CommitById(last).token == to.CommitById(last).token)) return {};
  return Error(codes::kNotEmpty,
               replace ? folder + " holds commits that this repository does not"
                       : fmt::format("the repository of {} has commits already", folder),
               "choose a new folder, and a new database");
}

}  // namespace

Result<BackupCounts> CopyRepository(const StoreLocation& from, const StoreLocation& to,
                                    bool replace) {
  DB_ASSIGN(const auto source, Service::Open(from, false));
  if (RealPath(from.folder) == RealPath(to.folder))
    return Error(codes::kUsage, "a repository cannot be copied onto itself",
                 "choose another folder");
  DB_ASSIGN(const auto target, Service::Open(to, true));
  BackupCounts counts;
  DB_TRY(source->Transact(false, [&](Transaction& reading) {
    return target->Transact(true, [&](Transaction& writing) -> Status {
      counts.commits = reading.sql.Int("SELECT COUNT(*) FROM commits");
      DB_TRY(CheckReplaceable(reading, writing, to.folder, replace));
      DB_ASSIGN(counts.files, CopyFiles(reading, writing.files));
      CopyTables(reading.sql, writing.sql);
      return reading.sql.status();
    });
  }));
  return counts;
}

}  // namespace databuild::repository
