#include "builders/spreadsheet/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMostRowsAboveHeader = 20;

struct HeaderGuess {
  char delimiter = ',';
  size_t row = 0;
  /// Cells that name a field, and then all that are filled.
  std::pair<size_t, size_t> score;
  /// As in `key, name`.
  bool padded = false;
};

HeaderGuess GuessHeader(std::string_view text, std::string_view delimiters,
                        const schema::Schema& schema, const schema::AssetType& type) {
  HeaderGuess best{delimiters[0]};
  for (const char delimiter : delimiters) {
    const std::vector<CsvRow> rows = ParseCsv(text, {delimiter}, kMostRowsAboveHeader).rows;
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto names_field = [&](const std::string& cell) {
        const Result<Column> column = ReadColumn(schema, type, cell);
        return column.ok() && !column->path.empty();
      };
      const std::vector<std::string>& cells = rows[row].cells;
      const std::pair<size_t, size_t> score(
          std::count_if(cells.begin() + 1, cells.end(), names_field), rows[row].CountFilled());
      if (score.first > best.score.first || (best.score.first == 0 && score > best.score))
        best = {delimiter, row, score, cells.size() > 1 && cells[1].starts_with(' ')};
    }
  }
  return best;
}

Status CheckDistinct(const std::vector<Column>& columns, uint32_t line) {
  std::map<std::vector<std::string>, const Column*> sorted;
  const auto overlap = [&](const Column& first, const Column& second) {
    return Error(
        codes::kSheetHeader,
        fmt::format("the columns '{}' and '{}' set the same field", first.title, second.title),
        "remove one, or start its name with #", {line, 0});
  };
  for (const Column& column : columns) {
    if (!column.path.empty() && !sorted.emplace(column.path, &column).second)
      return overlap(*sorted[column.path], column);
  }
  const Column* before = nullptr;
  for (const auto& [path, column] : sorted) {
    if (before != nullptr && before->path.size() < path.size() &&
        std::equal(before->path.begin(), before->path.end(), path.begin()))
      return overlap(*before, *column);
    before = column;
  }
  return {};
}

}  // namespace

Result<Sheet> ReadSheet(std::string_view text, const schema::Schema& schema,
                        const schema::AssetType& type) {
  // Excel's own first line, which is then one more row above the header.
  const bool names_delimiter = text.starts_with("sep=") && text.find('\n') == 5;
  const HeaderGuess guess =
      GuessHeader(text, names_delimiter ? text.substr(4, 1) : ",;\t|", schema, type);
  CsvTable table = ParseCsv(text, {guess.delimiter, guess.padded}, SIZE_MAX);
  if (table.error) return *table.error;
  if (table.rows.empty()) {
    return Error(codes::kSheetHeader, "the file has no header",
                 "write `key` and the names of fields in its first row");
  }
  const CsvRow& header = table.rows[guess.row];
  Sheet sheet{guess.delimiter, {{std::string(Trim(header.cells[0]))}}};
  for (uint32_t index = 1; index < header.cells.size(); ++index) {
    Result<Column> column = ReadColumn(schema, type, header.cells[index]);
    if (!column.ok()) return column.error().At({header.line, index + 1});
    sheet.columns.push_back(*std::move(column));
  }
  DB_TRY(CheckDistinct(sheet.columns, header.line));
  for (size_t row = guess.row + 1; row < table.rows.size(); ++row) {
    // Tables that were pasted together repeat their header.
    if (table.rows[row].cells != header.cells && !Trim(table.rows[row].Cell(0)).starts_with('#'))
      sheet.rows.push_back(std::move(table.rows[row]));
  }
  return sheet;
}

}  // namespace databuild
