#pragma once
#include <cstddef>

namespace databuild {

inline constexpr size_t kMaxJsonBytes = size_t{256} << 20;

}  // namespace databuild
