#pragma once
#include <string>
#include <string_view>

namespace databuild::serve {

/// By the file's suffix, in any letter case. `application/octet-stream` for one that is not known.
std::string MediaTypeOf(std::string_view file);

}  // namespace databuild::serve
