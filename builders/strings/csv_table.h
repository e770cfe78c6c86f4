// Rows and cells, as spreadsheets write them.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.h"

namespace databuild {

struct CsvRow {
  uint32_t line = 0;
  /// Without the blank cells at the end. Never empty.
  std::vector<std::string> cells;

  /// Empty past the last cell.
  std::string_view Cell(size_t column) const;
  size_t CountFilled() const;
};

struct CsvTable {
  /// Without blank rows. With an error, those above it.
  std::vector<CsvRow> rows;
  std::optional<Diagnostic> error;
};

struct CsvDialect {
  char delimiter = ',';
  /// Whether spaces after a delimiter are layout, as in `key, text`.
  bool padded = false;
};

/// `text` has LF line ends. Stops after `max_rows` rows.
CsvTable ParseCsv(std::string_view text, CsvDialect dialect, size_t max_rows);

}  // namespace databuild
