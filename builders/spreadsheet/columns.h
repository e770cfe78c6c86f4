// From a column's title to a field, and from its cells to values.
#pragma once
#include <string>
#include <vector>

#include "builders/spreadsheet/numbers.h"
#include "schema/schema.h"

namespace databuild {

struct Column {
  /// As in the header.
  std::string title;
  /// The members that lead to its value. Empty for the key, and for a column that is passed over.
  std::vector<std::string> path;
  /// Without optionals.
  schema::Type type;
};

/// An error suggests a field. A title that is empty or starts with `#` is for people.
Result<Column> ReadColumn(const schema::Schema& schema, const schema::AssetType& asset,
                          std::string_view title);

/// The texts of the numbers in a cell.
std::vector<std::string_view> NumbersIn(const Column& column, std::string_view cell);

/// What cannot be read as the column's type is left as text, for the type's builder to report.
Result<Json> ReadCell(const Column& column, std::string_view cell, const NumberStyle& style);

}  // namespace databuild
