// `--cache-dir` and `--state-dir` may name a folder that is in use for something else. DataBuild
// then keeps to a folder of its own inside it, so that no name can clash.
#pragma once
#include <string>

namespace databuild {

/// The first file that a build writes in each, after its lock.
inline constexpr std::string_view kCacheMarker = ".databuild-cache";
inline constexpr std::string_view kStateMarker = ".databuild-state";

/// Both take an absolute path, or "" which they return. Neither writes anything.
std::string CacheFolderIn(const std::string& given);
std::string StateFolderIn(const std::string& given);

}  // namespace databuild
