#include "core/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace databuild {

Diagnostic Diagnostic::In(std::string file) const {
  Diagnostic placed = *this;
  placed.path = std::move(file);
  return placed;
}

Diagnostic Diagnostic::At(Position position) const {
  Diagnostic placed = *this;
  placed.at = position;
  return placed;
}

Diagnostic Error(std::string code, std::string cause, std::string fix, Position at) {
  return {.at = at, .code = std::move(code), .cause = std::move(cause), .fix = std::move(fix)};
}

Diagnostic Warning(std::string code, std::string cause, std::string fix, Position at) {
  Diagnostic warning = Error(std::move(code), std::move(cause), std::move(fix), at);
  warning.severity = Severity::kWarning;
  return warning;
}

bool HasErrors(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, &Diagnostic::is_error);
}

const char* SeverityName(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

std::string Format(const Diagnostic& diagnostic) {
  const std::string where =
      diagnostic.path.empty()
          ? "databuild"
          : fmt::format("{}:{}:{}", Printable(diagnostic.path), std::max(diagnostic.at.line, 1U),
                        std::max(diagnostic.at.column, 1U));
  std::string text = fmt::format("{}: {}[{}]: {}\n", where, SeverityName(diagnostic.severity),
                                 diagnostic.code, Printable(diagnostic.cause));
  if (!diagnostic.fix.empty()) text += fmt::format("  fix: {}\n", Printable(diagnostic.fix));
  if (!diagnostic.owner.empty()) text += fmt::format("  owner: {}\n", Printable(diagnostic.owner));
  return text;
}

}  // namespace databuild
