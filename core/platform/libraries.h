#pragma once
#include <set>
#include <string>

namespace databuild {

/// The paths of the shared libraries that a loaded one needs, at any depth, besides the system's
/// and those that this program needs itself.
std::set<std::string> OwnLibrariesOf(const std::string& library);

}  // namespace databuild
