#pragma once
#include <string>

namespace databuild {

/// Of a symbolic link itself, not of its target. False when `to` exists, or the file system has no
/// hard links.
bool MakeHardLink(const std::string& from, const std::string& to);

}  // namespace databuild
