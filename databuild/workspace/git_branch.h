#pragma once
#include <string>

namespace databuild {

/// The git branch checked out in or above `folder`, which is absolute. kNoBranch when none is,
/// and "" outside git. Reads git's files, as starting git would cost more than a build with nothing
/// to do.
std::string CurrentBranch(std::string folder);

}  // namespace databuild
