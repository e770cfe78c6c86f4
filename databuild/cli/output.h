// Results go to standard output; diagnostics to standard error.
#pragma once
#include <string>
#include <vector>

#include "core/json.h"
#include "core/settings.h"

namespace databuild {

Json ToJson(const std::vector<Diagnostic>& diagnostics);
Json ToJson(const Settings& settings);

/// "unowned" when nobody is named.
std::string OwnerOf(const Diagnostic& diagnostic);

/// On one line.
Status PrintJson(const Json& value);
void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics);
/// "1 asset", "2 assets".
std::string Counted(size_t count, std::string_view noun);

}  // namespace databuild
