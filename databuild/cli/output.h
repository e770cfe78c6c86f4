// Results go to standard output; diagnostics to standard error.
#pragma once
#include <string>
#include <vector>

#include "core/diagnostic_json.h"
#include "core/text.h"

namespace databuild {

/// For `--quiet`, before any thread starts.
void BeQuiet();
bool IsQuiet();

/// What a command did, as against what it was asked to show. `--quiet` drops it.
Status WriteSummary(std::string_view text);
/// On one line.
Status PrintJson(const Json& value);
void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics);

}  // namespace databuild
