// Numbers as a spreadsheet saves them in any locale: `1.234,5`, `1 234.5`, `12,5 %`.
#pragma once
#include <optional>
#include <set>
#include <string>

#include "core/result.h"

namespace databuild {

class NumberStyle {
 public:
  explicit NumberStyle(char delimiter) : delimiter_(delimiter) {}

  /// Each of a file's numbers is shown here first, as one such as `0,5` tells what `1,250` means.
  void Observe(std::string_view cell);

  /// As JSON writes it. Empty when the cell is no number, and an error when it may be either of
  /// two.
  Result<std::string> Read(std::string_view cell, bool is_whole) const;

 private:
  /// Which of `,` and `.` is the decimal mark, for a cell that does not say.
  std::optional<char> DecimalMark(char written, bool is_whole) const;

  char delimiter_;
  std::set<char> seen_;
};

}  // namespace databuild
