#pragma once
#include <map>
#include <string_view>

namespace databuild::serve {

/// By name, what embed.cmake puts in the program: the files of page/web/, and those of three.js as
/// `three/PATH`.
const std::map<std::string_view, std::string_view>& WebFiles();

}  // namespace databuild::serve
