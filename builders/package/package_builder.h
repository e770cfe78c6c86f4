#pragma once
#include <memory>
#include <string_view>

#include "builders/builder.h"

namespace databuild {

/// The roles of a package's requests. Each is a path or a pattern, and is matched when linking.
inline constexpr std::string_view kRootRole = "root";
inline constexpr std::string_view kPrivateRole = "private";

std::unique_ptr<Builder> MakePackageBuilder();

}  // namespace databuild
