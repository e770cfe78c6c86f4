#pragma once
#include <vector>

#include "builders/spreadsheet/columns.h"
#include "builders/strings/csv_table.h"

namespace databuild {

struct Sheet {
  char delimiter = ',';
  /// The first is the key's.
  std::vector<Column> columns;
  /// Those below the header, without blank ones and comments.
  std::vector<CsvRow> rows;
};

/// Finds the delimiter and the header by the fields that they give. `text` has LF line ends.
Result<Sheet> ReadSheet(std::string_view text, const schema::Schema& schema,
                        const schema::AssetType& type);

}  // namespace databuild
