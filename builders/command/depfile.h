#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace databuild {

/// The prerequisites in a Make-style depfile, as compilers write them, in order and without
/// repeats. A file with no rule in it is taken as one name a line.
std::vector<std::string> ParseDepfile(std::string_view text);

}  // namespace databuild
