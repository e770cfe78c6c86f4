#pragma once
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "core/codes.h"
#include "core/fields.h"

namespace databuild {

enum class Severity : uint8_t { kError, kWarning };

/// Lines and columns count from 1, and columns count characters. 0 means the whole file.
struct Position {
  uint32_t line = 0;
  uint32_t column = 0;

  auto operator<=>(const Position&) const = default;
  DATABUILD_FIELDS(line, column)
};

/// Something to tell the user. `code` is one of core/codes.h, or a plug-in's own.
struct Diagnostic {
  std::string path;
  Position at;
  Severity severity = Severity::kError;
  std::string code;
  std::string cause;
  std::string fix;
  std::string owner;

  /// A copy that names `file`, for errors from code that is handed bytes alone.
  Diagnostic In(std::string file) const;
  Diagnostic At(Position position) const;
  bool is_error() const { return severity == Severity::kError; }

  auto operator<=>(const Diagnostic&) const = default;
  DATABUILD_FIELDS(path, at, severity, code, cause, fix, owner)
};

Diagnostic Error(std::string code, std::string cause, std::string fix, Position at = {});
Diagnostic Warning(std::string code, std::string cause, std::string fix, Position at = {});

bool HasErrors(const std::vector<Diagnostic>& diagnostics);
const char* SeverityName(Severity severity);

/// `path:line:column: error[code]: cause`, then the fix and owner. Ends with a newline.
std::string Format(const Diagnostic& diagnostic);

}  // namespace databuild
