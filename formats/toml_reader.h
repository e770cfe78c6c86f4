#pragma once
#include <string>
#include <vector>

#include "core/json.h"

namespace databuild {

/// Reads TOML into the value type that JSON uses, with positions, and keys in the order written.
/// Dates become strings.
Result<Json> ParseToml(ByteView bytes);

/// Typed reads of one table. A value of the wrong kind is the error codes::kBadSetting.
class TableReader {
 public:
  /// `table` may be null, for one that is absent.
  static Result<TableReader> Of(const Json& table, std::string_view name);

  /// Each leaves `out` alone when the key is absent.
  Status Read(std::string_view key, std::string& out);
  Status Read(std::string_view key, std::vector<std::string>& out);
  Status Read(std::string_view key, std::optional<bool>& out);
  Status Read(std::string_view key, int64_t& out, int64_t min, int64_t max);
  /// One string or an array of them, as values, so that they keep their positions.
  Result<std::vector<Json>> Strings(std::string_view key);
  const Json& Take(std::string_view key);

  /// An codes::kUnknownSetting error for each key that no read has asked for.
  std::vector<Diagnostic> UnknownKeys() const;
  /// For a table in which a misspelt key would give a wrong result.
  Status RefuseUnknownKeys() const;

 private:
  explicit TableReader(const Json& table) : table_(&table) {}

  const Json* table_;
  std::vector<std::string> known_;
};

/// One string or an array of them. Empty for null.
Result<std::vector<Json>> StringsOf(std::string_view name, const Json& value);
Diagnostic WrongKind(std::string_view name, const Json& value, std::string_view wanted);

}  // namespace databuild
