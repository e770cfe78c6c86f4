// What the text and Markdown forms of a report share: their tables and notes.
#pragma once
#include "manifests/reports/report.h"

namespace databuild {

struct ReportColumn {
  /// A name is a user's text, and is not yet escaped.
  enum class Kind : uint8_t { kName, kWord, kNumber };

  std::string heading;
  Kind kind = Kind::kNumber;
};

struct ReportTable {
  std::string title;
  std::vector<ReportColumn> columns;
  /// What matters most comes first, so the rest can be cut.
  std::vector<std::vector<std::string>> rows;
};

/// None is empty, and none has an empty column.
std::vector<ReportTable> TablesOf(const Report& report);
/// Sentences that hold no text of a user's.
std::vector<std::string> SummaryOf(const Report& report);

const char* KindName(FileChange::Kind kind);

}  // namespace databuild
