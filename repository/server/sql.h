// One connection to SQLite or PostgreSQL, in the SQL that both speak.
#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/wire.h"
#include "store/database.h"

namespace databuild::repository {

class SqlRow {
 public:
  virtual ~SqlRow() = default;
  virtual int64_t Int(int column) const = 0;
  virtual ByteView Blob(int column) const = 0;
};

/// For one thread at a time. As with Database, the first error sticks, and Commit reports it.
/// Statements are kept by their address, and write their parameters as ?1, ?2.
class Sql {
 public:
  using Visit = std::function<void(const SqlRow&)>;

  virtual ~Sql() = default;

  /// A reader sees one moment. Writers, on every server, take turns.
  virtual void Begin(bool writes) = 0;
  /// Durable when it succeeds.
  virtual Status Commit() = 0;
  virtual void RollBack() = 0;
  virtual const Status& status() const = 0;
  virtual void ReportDamage() = 0;
  virtual void Execute(const char* sql, std::span<const SqlValue> values, const Visit& visit) = 0;

  template <typename... T>
  void Each(const char* sql, const Visit& visit, const T&... values) {
    const std::array<SqlValue, sizeof...(T)> bound = {SqlValue(values)...};
    Execute(sql, bound, visit);
  }
  template <typename... T>
  void Run(const char* sql, const T&... values) {
    Each(
        sql, [](const SqlRow&) {}, values...);
  }
  /// The first column of the only row, or 0.
  template <typename... T>
  int64_t Int(const char* sql, const T&... values) {
    int64_t found = 0;
    Each(
        sql, [&](const SqlRow& row) { found = row.Int(0); }, values...);
    return found;
  }
  template <typename Record>
  Record Unpack(ByteView bytes) {
    std::optional<Record> record = Decode<Record>(bytes);
    if (!record) ReportDamage();
    return std::move(record).value_or(Record{});
  }
  /// The records in the first column.
  template <typename Record, typename... T>
  std::vector<Record> All(const char* sql, const T&... values) {
    std::vector<Record> records;
    Each(
        sql, [&](const SqlRow& row) { records.push_back(Unpack<Record>(row.Blob(0))); }, values...);
    return records;
  }
  template <typename Record, typename... T>
  std::optional<Record> One(const char* sql, const T&... values) {
    std::optional<Record> record;
    Each(
        sql, [&](const SqlRow& row) { record = Unpack<Record>(row.Blob(0)); }, values...);
    return record;
  }
};

inline constexpr int kRepositoryVersion = 1;

struct Table {
  std::string name;
  /// For each column, whether it is a number rather than bytes.
  std::vector<bool> numbers;
  std::string create;
  std::string indexes;
  std::string select;
  std::string insert;
  std::string clear;
};

const std::vector<Table>& Tables();

/// Both make the tables when there are none.
Result<std::unique_ptr<Sql>> OpenSqlite(const std::string& path);
Result<std::unique_ptr<Sql>> OpenPostgres(const std::string& connection);

}  // namespace databuild::repository
