// Blocks on their way into lanes, and out of them.
#pragma once
#include <bit>
#include <cstring>

#include "builders/texture/lanes.h"

namespace databuild::texture::bc {

/// Of a block's RGBA pixels.
inline constexpr size_t kSourceSize = kPixels * 4;

/// Each pixel as its four bytes.
template <typename F>
using Packed = std::array<Mask<F>, kPixels>;

/// The eight bytes of a colour block or a channel block.
template <typename F>
struct Words {
  Mask<F> first;
  Mask<F> second;

  /// In every lane.
  static Words Of(uint64_t block) {
    return {Mask<F>{} + static_cast<int32_t>(block), Mask<F>{} + static_cast<int32_t>(block >> 32)};
  }
  uint64_t Lane(size_t lane) const {
    return uint64_t{static_cast<uint32_t>(second[lane])} << 32 | static_cast<uint32_t>(first[lane]);
  }
};

/// Within each four lanes, as one instruction has it: the first or the second half of both.
template <typename M>
std::array<M, 2> Interleave(M a, M b) {
  if constexpr (sizeof(M) == sizeof(FourLanes)) {
    return {__builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(a, b, 2, 6, 3, 7)};
  } else {
    return {__builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13),
            __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15)};
  }
}

template <typename F>
Packed<F> LoadBlocks(const std::array<const char*, kLanes<F>>& blocks) {
  const auto row_of = [&](size_t lane, size_t y) {
    Mask<FourLanes> row;
    std::memcpy(&row, blocks[lane] + y * sizeof row, sizeof row);
    return row;
  };
  const auto rows_of = [&](size_t lane, size_t y) -> Mask<F> {
    if constexpr (kLanes<F> == 4) {
      return row_of(lane, y);
    } else {
      return __builtin_shufflevector(row_of(lane, y), row_of(lane + 4, y), 0, 1, 2, 3, 4, 5, 6, 7);
    }
  };
  Packed<F> pixels;
  for (size_t y = 0; y < 4; ++y) {
    const auto even = Interleave(rows_of(0, y), rows_of(2, y));
    const auto odd = Interleave(rows_of(1, y), rows_of(3, y));
    for (size_t half = 0; half < 2; ++half) {
      const auto pair = Interleave(even[half], odd[half]);
      pixels[y * 4 + half * 2] = pair[0];
      pixels[y * 4 + half * 2 + 1] = pair[1];
    }
  }
  return pixels;
}

template <typename F>
F ChannelOf(Mask<F> pixel, size_t channel) {
  return ToFloats<F>(pixel >> static_cast<int>(channel * 8) & 255);
}

template <typename M>
bool AnyLane(const M& mask) {
  uint64_t any = 0;
  for (const uint64_t pair : std::bit_cast<std::array<uint64_t, sizeof(M) / 8>>(mask)) any |= pair;
  return any != 0;
}

}  // namespace databuild::texture::bc
