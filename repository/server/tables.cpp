#include <fmt/core.h>

#include "core/text.h"
#include "repository/server/sql.h"

namespace databuild::repository {
namespace {

// A column that starts with # is a number.
Table Declare(const std::string& name, std::string_view columns, std::string_view key,
              const std::vector<std::string_view>& indexes = {}) {
  Table table{name};
  std::vector<std::string> definitions;
  std::vector<std::string> parameters;
  for (const std::string_view column : Split(columns, ' ')) {
    const bool number = table.numbers.emplace_back(column.starts_with('#'));
    definitions.push_back(
        fmt::format("{} {} NOT NULL", column.substr(number ? 1 : 0), number ? "BIGINT" : "BYTEA"));
    parameters.push_back(fmt::format("?{}", parameters.size() + 1));
  }
  table.create =
      fmt::format("CREATE TABLE {}({}, PRIMARY KEY({}))", name, Join(definitions, ", "), key);
  for (size_t i = 0; i < indexes.size(); ++i)
    table.indexes += fmt::format("CREATE INDEX {0}_{1} ON {0}({2});", name, i + 1, indexes[i]);
  table.select = fmt::format("SELECT * FROM {} ORDER BY {}", name, key);
  table.insert = fmt::format("INSERT INTO {} VALUES({})", name, Join(parameters, ", "));
  table.clear = "DELETE FROM " + name;
  return table;
}

}  // namespace

// A slot is an asset's id and specialization, which a rename keeps, or -1. An asset is an Identity.
const std::vector<Table>& Tables() {
  static const std::vector<Table> kTables = {
      Declare("store", "id", "id"),
      Declare("users", "name token record", "name", {"token"}),
      Declare("workspaces", "id record", "id"),
      Declare("branches", "#id name record", "id"),
      Declare("commits", "#id #branch token #time record", "id", {"token", "branch, id"}),
      Declare("assets", "#branch path #slot record", "branch, path", {"branch, slot"}),
      Declare("history", "#branch #commit_id path #slot record", "branch, commit_id, path",
              {"branch, path, commit_id", "branch, slot, commit_id"}),
      Declare("checkouts", "#branch folded workspace record", "branch, folded", {"workspace"}),
      Declare("staged", "token #page #time record", "token, page"),
      Declare("shelves", "name record", "name"),
      Declare("merge_bases", "#child asset record", "child, asset"),
      Declare("conflicts", "#branch #source asset path record", "branch, source, asset"),
      Declare("seeds", "#branch record", "branch")};
  return kTables;
}

}  // namespace databuild::repository
