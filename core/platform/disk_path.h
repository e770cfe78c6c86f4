// On every system a path on a disk is UTF-8, with `/` between its segments.
#pragma once
#include <string>
#include <string_view>

namespace databuild {

/// `/`, and on Windows also `C:/` and `//server/share/`. Empty for a relative path.
std::string_view RootOf(std::string_view path);
inline bool IsAbsolute(std::string_view path) { return !RootOf(path).empty(); }
/// Whether there is no folder above `path`.
inline bool IsTopFolder(std::string_view path) { return RootOf(path).size() == path.size(); }
/// A path as a user or another program writes it, in the form above.
std::string WithSlashes(std::string path);
/// For a library that opens the file itself, so that the path may be long.
std::string PathForLibrary(const std::string& path);

}  // namespace databuild
