// Finds a table's delimiter, its header row, and what its columns mean.
#pragma once
#include <optional>

#include "builders/strings/csv_table.h"
#include "core/result.h"

namespace databuild {

struct CsvHeader {
  CsvDialect dialect;
  /// An index in the rows that ParseCsv gives for `dialect`.
  size_t row = 0;
  size_t key = 0;
  size_t text = 0;
  std::optional<size_t> context;
};

/// `column` names the text column, or is empty.
Result<CsvHeader> FindCsvHeader(std::string_view text, std::string_view column);

}  // namespace databuild
