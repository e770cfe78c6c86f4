#pragma once
#include <string>

#include "core/result.h"

namespace databuild {

/// The token in `file`, or when that is empty in the environment variable. Empty for none.
Result<std::string> ReadToken(const std::string& file, const char* variable);
/// The token in the value of an `authorization` header, or "".
std::string_view BearerToken(std::string_view authorization);

}  // namespace databuild
