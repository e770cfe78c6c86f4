#include "databuild/cli/output.h"

#include "core/platform/system.h"

namespace databuild {
namespace {

bool quiet_process = false;

// With `error[code]` in red, or `warning[code]` in yellow.
std::string InColour(const Diagnostic& diagnostic) {
  const std::string label =
      std::string(SeverityName(diagnostic.severity)) + "[" + diagnostic.code + "]";
  std::string text = Format(diagnostic);
  const char* const colour = diagnostic.is_error() ? "\x1b[1;31m" : "\x1b[1;33m";
  return text.replace(text.find(label), label.size(), colour + label + "\x1b[0m");
}

}  // namespace

void BeQuiet() { quiet_process = true; }
bool IsQuiet() { return quiet_process; }

Status WriteSummary(std::string_view text) { return IsQuiet() ? Status() : WriteOutput(text); }

Status PrintJson(const Json& value) { return WriteOutput(WriteJson(value) + "\n"); }

void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics) {
  const bool in_colour = TerminalWidth() && EnvironmentVariable("NO_COLOR").empty();
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics)
    text += in_colour ? InColour(diagnostic) : Format(diagnostic);
  WriteError(text);
}

}  // namespace databuild
