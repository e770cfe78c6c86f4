#include "builders/strings/csv_table.h"

#include <algorithm>

#include "core/result.h"
#include "core/text.h"

namespace databuild {
namespace {

class CsvParser {
 public:
  CsvParser(std::string_view text, CsvDialect dialect) : text_(text), dialect_(dialect) {}

  bool done() const { return offset_ >= text_.size(); }

  Result<CsvRow> ReadRow() {
    CsvRow row{.line = line_};
    for (bool more = true; more; ++offset_) {
      DB_ASSIGN(std::string cell, ReadCell());
      row.cells.push_back(std::move(cell));
      more = At(dialect_.delimiter);
    }
    ++line_;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  bool At(char c) const { return !done() && text_[offset_] == c; }
  bool AtCellEnd() const { return done() || At('\n') || At(dialect_.delimiter); }
  void SkipSpaces() {
    while (At(' ')) ++offset_;
  }

  Result<std::string> ReadCell() {
    const size_t start = offset_;
    SkipSpaces();
    if (At('"')) return ReadQuoted();
    if (AtCellEnd()) return std::string();
    const size_t from = dialect_.padded ? offset_ : start;
    while (!AtCellEnd()) ++offset_;
    const std::string_view cell = text_.substr(from, offset_ - from);
    return std::string(dialect_.padded ? Trim(cell) : cell);
  }

  Result<std::string> ReadQuoted() {
    const size_t start = offset_++;
    std::string cell;
    for (; !done(); ++offset_) {
      if (At('"')) {
        ++offset_;
        if (!At('"')) {
          SkipSpaces();
          if (AtCellEnd()) return cell;
          return BadQuote("text follows this cell's closing quote", start);
        }
      }
      if (At('\n')) ++line_;
      cell += text_[offset_];
    }
    return BadQuote("this cell's quote is never closed", start);
  }

  Diagnostic BadQuote(const char* cause, size_t offset) const {
    return Error(codes::kCsvSyntax, cause,
                 R"(put the whole cell in quotes, and write each quote inside it as "")",
                 PositionAt(text_, offset));
  }

  std::string_view text_;
  CsvDialect dialect_;
  size_t offset_ = 0;
  uint32_t line_ = 1;
};

}  // namespace

std::string_view CsvRow::Cell(size_t column) const {
  return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
}

size_t CsvRow::CountFilled() const {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !Trim(cell).empty(); });
}

CsvTable ParseCsv(std::string_view text, CsvDialect dialect, size_t max_rows) {
  CsvTable table;
  for (CsvParser parser(text, dialect); !parser.done() && table.rows.size() < max_rows;) {
    Result<CsvRow> row = parser.ReadRow();
    if (!row.ok()) {
      table.error = row.error();
      break;
    }
    if (row->CountFilled() > 0) table.rows.push_back(*std::move(row));
  }
  return table;
}

}  // namespace databuild
