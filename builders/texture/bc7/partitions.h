#pragma once
#include <array>
#include <cstdint>
#include <span>

namespace databuild::texture::bc7 {

/// One way to divide a block. Sets of pixels have a bit each, row by row from the lowest.
struct Partition {
  std::array<uint16_t, 3> members{};
  /// One pixel of each subset, whose index is a bit shorter.
  uint16_t anchors = 0;
};

/// By partition number: one for a single subset, and 64 for two or three.
std::span<const Partition> PartitionsInto(int subsets);

}  // namespace databuild::texture::bc7
