#pragma once
#include <string>

namespace databuild {

inline constexpr const char* kDetachedHead = "HEAD";

/// The git branch checked out in or above `folder`, which is absolute. kDetachedHead when none is,
/// and "" outside git. Reads git's files, as starting git would cost more than a build with nothing
/// to do.
std::string CurrentBranch(std::string folder);

}  // namespace databuild
