#include "databuild/cli/output.h"

#include "core/platform/system.h"

namespace databuild {
namespace {

bool quiet_process = false;

}  // namespace

void BeQuiet() { quiet_process = true; }
bool IsQuiet() { return quiet_process; }

Status WriteSummary(std::string_view text) { return IsQuiet() ? Status() : WriteOutput(text); }

Status PrintJson(const Json& value) { return WriteOutput(WriteJson(value) + "\n"); }

void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Format(diagnostic);
  WriteError(text);
}

}  // namespace databuild
