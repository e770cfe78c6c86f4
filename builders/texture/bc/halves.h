#pragma once
#include <vector>

#include "builders/texture/format.h"

namespace databuild::texture::bc {

/// What eight bytes of a block hold.
struct Half {
  bool is_color = false;
  /// Of colour: whether the order of its ends can choose a palette of three.
  bool allows_three = false;
  /// Of any other.
  size_t channel = 0;
};

/// None, but for BC1, BC3, BC4 and BC5.
inline std::vector<Half> HalvesOf(Encoding encoding) {
  if (encoding == Encoding::kBc1) return {{.is_color = true, .allows_three = true}};
  if (encoding == Encoding::kBc3) return {{.channel = 3}, {.is_color = true}};
  if (encoding == Encoding::kBc4) return {{.channel = 0}};
  if (encoding == Encoding::kBc5) return {{.channel = 0}, {.channel = 1}};
  return {};
}

}  // namespace databuild::texture::bc
