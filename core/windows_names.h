#pragma once
#include <optional>
#include <string_view>

#include "core/result.h"

namespace databuild {

/// A warning, on every system, for an asset path that a checkout on Windows cannot hold.
std::optional<Diagnostic> CheckWindowsName(std::string_view path);

}  // namespace databuild
