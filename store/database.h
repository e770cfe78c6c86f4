#pragma once
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <variant>

#include "core/bytes.h"
#include "core/digest.h"
#include "core/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace databuild {

class Database;

using SqlValue = std::variant<int64_t, ByteView>;

/// A statement's rows. Views are valid until the next call of Next.
class Rows {
 public:
  Rows(const Rows&) = delete;
  Rows(Rows&& other) noexcept;
  ~Rows();

  /// False after the last row, and after any error, which the database keeps.
  bool Next();
  int64_t Int(int column) const;
  ByteView Blob(int column) const;

 private:
  friend class Database;
  Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}

  template <typename T>
  std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>> Bind(T value) {
    BindInt(static_cast<int64_t>(value));
  }
  template <size_t N>
  void Bind(const FixedHash<N>& hash) {
    Bind(hash.view());
  }
  /// Paths need not be UTF-8, so all strings are bound as blobs.
  void Bind(ByteView bytes);
  void BindInt(int64_t value);

  Database& database_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

struct DatabaseSchema {
  int version = 0;
  /// Run at every opening.
  const char* pragmas = "";
  /// Run when the file is new.
  const char* tables = "";
  /// It holds what cannot be made again, so it is never replaced.
  bool precious = false;
  /// Whoever may write its folder may write it.
  bool shared = false;
};

enum class Opening : uint8_t {
  kToWrite,
  /// Nothing is made, replaced or changed.
  kToLook,
};

/// One SQLite connection, for one thread at a time. The first error sticks: later statements do
/// nothing and yield no rows, and Commit reports it. So nothing computed from a failed read is
/// kept.
class Database {
 public:
  /// Unless it is precious, a file that is no database, or of an older version, is replaced.
  static Result<std::unique_ptr<Database>> Open(const std::string& path, DatabaseSchema schema,
                                                Opening opening = Opening::kToWrite);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// `sql` is a literal: statements are cached by its address, so one may not nest in itself.
  template <typename... T>
  Rows Query(const char* sql, const T&... values) {
    Rows rows(*this, Prepare(sql));
    (rows.Bind(values), ...);
    return rows;
  }
  Rows QueryWith(const char* sql, std::span<const SqlValue> values);
  template <typename... T>
  void Run(const char* sql, const T&... values) {
    Query(sql, values...).Next();
  }
  /// The first column of the first row, or 0 when there is none.
  template <typename... T>
  int64_t QueryInt(const char* sql, const T&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? rows.Int(0) : 0;
  }
  template <typename... T>
  std::optional<Bytes> QueryBlob(const char* sql, const T&... values) {
    Rows rows = Query(sql, values...);
    if (!rows.Next()) return std::nullopt;
    return Bytes(rows.Blob(0));
  }

  /// Does nothing inside a transaction.
  void Begin();
  /// Waits for other processes' writes.
  void BeginWrite();
  /// Rolls back after an error.
  Status Commit();

  void RollBack();

  /// For a stored value that cannot be decoded.
  void ReportDamage();
  const Status& status() const { return status_; }
  /// What was at the path could not be read, and this is a new one.
  bool replaces_damaged() const { return replaces_damaged_; }
  /// Writes a consistent copy.
  Status CopyTo(const std::string& path);

 private:
  friend class Rows;
  explicit Database(std::string path) : path_(std::move(path)) {}
  void Initialize(const DatabaseSchema& schema, Opening opening);
  sqlite3_stmt* Prepare(const char* sql);
  bool Check(int code);

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  Status status_;
  bool damaged_ = false;
  bool outdated_ = false;
  bool precious_ = false;
  bool replaces_damaged_ = false;
};

}  // namespace databuild
