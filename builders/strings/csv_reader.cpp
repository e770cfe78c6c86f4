#include "builders/strings/csv_reader.h"

#include <fmt/core.h>

#include <limits>

#include "builders/strings/csv_header.h"
#include "builders/strings/decode.h"
#include "core/text.h"

namespace databuild {
namespace {

Status AddRow(const CsvRow& row, const CsvRow& names, const CsvHeader& header, Messages& catalog) {
  const Position at{row.line, 0};
  if (row.cells.size() > names.cells.size()) {
    return Error(codes::kCsvRow,
                 fmt::format("the row has {} cells, but the header on line {} has {}",
                             row.cells.size(), names.line, names.cells.size()),
                 "put quotes around text that holds the delimiter, or name the column", at);
  }
  Message message{.key = std::string(Trim(row.Cell(header.key))),
                  .texts = {std::string(row.Cell(header.text))},
                  .line = row.line};
  if (message.key.empty()) {
    if (Trim(message.texts[0]).empty()) return {};
    return Error(codes::kCsvRow, "the row has a text but no key", "give it a key, or delete it",
                 at);
  }
  if (header.context && !Trim(row.Cell(*header.context)).empty()) {
    message.context = Trim(row.Cell(*header.context));
  }
  catalog.messages.push_back(std::move(message));
  return {};
}

}  // namespace

Result<Messages> ReadCsv(ByteView bytes, const std::string& charset, std::string_view column) {
  DB_ASSIGN(const std::string text, DecodeBySetting(bytes, charset, "strings.charset"));
  if (Trim(text).empty()) return Messages{};
  DB_ASSIGN(const CsvHeader header, FindCsvHeader(text, column));
  const CsvTable table = ParseCsv(text, header.dialect, std::numeric_limits<size_t>::max());
  if (table.error) return *table.error;

  Messages catalog;
  const CsvRow& names = table.rows[header.row];
  // The header row stands for the catalog's header, so a table without strings is not empty.
  catalog.messages.push_back({.texts = {""}, .line = names.line});
  for (size_t i = header.row + 1; i < table.rows.size(); ++i) {
    // Tables that were pasted together repeat their header.
    if (table.rows[i].cells != names.cells) DB_TRY(AddRow(table.rows[i], names, header, catalog));
  }
  for (size_t i = 0; i < header.row; ++i) {
    const CsvRow& row = table.rows[i];
    if (row.CountFilled() < names.CountFilled() || row.Cell(0).starts_with('#')) continue;
    catalog.warnings.push_back(
        Warning(codes::kCsvTitle,
                fmt::format("this row is above the header on line {}, and is left out", names.line),
                "move it below the header, or begin it with # if it is a title", {row.line, 0}));
  }
  return catalog;
}

}  // namespace databuild
