// Results go to standard output; diagnostics to standard error.
#pragma once
#include <string>
#include <vector>

#include "core/diagnostic_json.h"
#include "core/text.h"

namespace databuild {

/// On one line.
Status PrintJson(const Json& value);
void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics);

}  // namespace databuild
