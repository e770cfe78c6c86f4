#include "databuild/cli/output.h"

#include "core/platform/system.h"

namespace databuild {

Status PrintJson(const Json& value) { return WriteOutput(WriteJson(value) + "\n"); }

void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Format(diagnostic);
  WriteError(text);
}

}  // namespace databuild
