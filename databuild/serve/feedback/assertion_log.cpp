#include "databuild/serve/feedback/assertion_log.h"

#include "core/platform/system.h"

namespace databuild::serve {
namespace {

constexpr int64_t kKept = 10'000;
constexpr int64_t kMostListed = 1000;

constexpr DatabaseSchema kSchema = {
    .version = 1, .pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;", .tables = R"sql(
      CREATE TABLE assertions(id INTEGER PRIMARY KEY, session BLOB, code BLOB, asset BLOB,
                              message BLOB, owner BLOB, committer BLOB, count INTEGER,
                              first INTEGER, last INTEGER, UNIQUE(session, code, asset));
    )sql"};

}  // namespace

Result<Database*> AssertionLog::Opened() {
  if (database_ == nullptr || !database_->status().ok()) {
    DB_ASSIGN(database_, Database::Open(path_, kSchema));
  }
  return database_.get();
}

Result<bool> AssertionLog::CountRepeat(const Assertion& assertion) {
  const std::lock_guard lock(mutex_);
  DB_ASSIGN(Database* const database, Opened());
  database->BeginWrite();
  const int64_t count = database->QueryInt(
      "UPDATE assertions SET count = count + 1, last = ? WHERE session = ? AND code = ? AND asset "
      "= ? RETURNING count",
      WallSeconds(), assertion.session, assertion.code, assertion.asset);
  DB_TRY(database->Commit());
  return count > 0;
}

Status AssertionLog::Add(const Assertion& assertion) {
  const std::lock_guard lock(mutex_);
  DB_ASSIGN(Database* const database, Opened());
  database->BeginWrite();
  database->Run(
      "INSERT INTO assertions VALUES(NULL, ?, ?, ?, ?, ?, ?, 1, ?, ?) ON CONFLICT DO UPDATE SET "
      "count = count + 1",
      assertion.session, assertion.code, assertion.asset, assertion.message, assertion.owner,
      assertion.committer, WallSeconds(), WallSeconds());
  database->Run("DELETE FROM assertions WHERE id <= (SELECT max(id) FROM assertions) - ?", kKept);
  return database->Commit();
}

Result<Json> AssertionLog::List(const std::string& session) {
  const std::lock_guard lock(mutex_);
  DB_ASSIGN(Database* const database, Opened());
  Json list = Json::Array();
  for (Rows row = database->Query(
           "SELECT session, code, asset, message, owner, committer, count, first, last FROM "
           "assertions "
           "WHERE length(?1) = 0 OR session = ?1 ORDER BY last DESC, id DESC LIMIT ?2",
           session, kMostListed);
       row.Next();) {
    Json json = Json::Object();
    int column = 0;
    for (const char* name : {"session", "code", "asset", "message", "owner", "committer"})
      json.Add(name, row.Blob(column++));
    for (const char* name : {"count", "first", "last"}) json.Add(name, row.Int(column++));
    list.Push(std::move(json));
  }
  DB_TRY(database->status());
  return list;
}

}  // namespace databuild::serve
