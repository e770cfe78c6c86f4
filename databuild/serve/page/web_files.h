#pragma once
#include <map>
#include <string_view>

namespace databuild::serve {

/// The files of page/web/ by name, which embed.cmake puts in the program.
const std::map<std::string_view, std::string_view>& WebFiles();

}  // namespace databuild::serve
