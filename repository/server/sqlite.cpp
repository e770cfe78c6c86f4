#include <map>
#include <mutex>

#include "repository/server/sql.h"

namespace databuild::repository {
namespace {

// SQLite's own wait for a writer is a sleep, and is not fair.
std::mutex& WriterTurn(const std::string& path) {
  static std::mutex guard;
  static std::map<std::string, std::mutex> turns;
  const std::lock_guard lock(guard);
  return turns[path];
}

class Sqlite final : public Sql {
 public:
  Sqlite(std::unique_ptr<Database> database, const std::string& path)
      : turn_(WriterTurn(path), std::defer_lock), database_(std::move(database)) {}

  void Begin(bool writes) override {
    if (!writes) return database_->Begin();
    turn_.lock();
    database_->BeginWrite();
  }
  Status Commit() override {
    Status committed = database_->Commit();
    if (turn_) turn_.unlock();
    return committed;
  }
  void RollBack() override {
    database_->RollBack();
    if (turn_) turn_.unlock();
  }
  const Status& status() const override { return database_->status(); }
  void ReportDamage() override { database_->ReportDamage(); }

  void Execute(const char* sql, std::span<const SqlValue> values, const Visit& visit) override {
    Row row(database_->QueryWith(sql, values));
    while (row.rows.Next()) visit(row);
  }

 private:
  struct Row final : SqlRow {
    explicit Row(Rows all) : rows(std::move(all)) {}
    int64_t Int(int column) const override { return rows.Int(column); }
    ByteView Blob(int column) const override { return rows.Blob(column); }
    Rows rows;
  };

  std::unique_lock<std::mutex> turn_;
  std::unique_ptr<Database> database_;
};

}  // namespace

Result<std::unique_ptr<Sql>> OpenSqlite(const std::string& path) {
  std::string tables;
  for (const Table& table : Tables()) tables += table.create + " WITHOUT ROWID;" + table.indexes;
  DB_ASSIGN(auto database,
            Database::Open(path, {.version = kRepositoryVersion,
                                  .pragmas = "PRAGMA page_size=8192; PRAGMA journal_mode=WAL;"
                                             "PRAGMA synchronous=FULL; PRAGMA cache_size=-131072;"
                                             "PRAGMA journal_size_limit=67108864;",
                                  .tables = tables.c_str(),
                                  .precious = true}));
  return std::make_unique<Sqlite>(std::move(database), path);
}

}  // namespace databuild::repository
