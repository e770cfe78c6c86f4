#pragma once
#include "core/json.h"

namespace databuild {

Json ToJson(const Diagnostic& diagnostic);
Json ToJson(const std::vector<Diagnostic>& diagnostics);

/// "unowned" when nobody is named.
std::string OwnerOf(const Diagnostic& diagnostic);

}  // namespace databuild
