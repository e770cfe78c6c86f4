#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace databuild::texture::bc {

/// Batcher's odd-even merge sort of 16 values: the pairs to put in order.
inline constexpr auto kSortingNetwork = [] {
  std::array<std::array<uint8_t, 2>, 63> pairs{};
  size_t count = 0;
  for (int run = 1; run < 16; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int a = gap % run; a + gap < 16; ++a) {
        if ((a - gap % run) / gap % 2 == 0 && a / (run * 2) == (a + gap) / (run * 2))
          pairs.at(count++) = {static_cast<uint8_t>(a), static_cast<uint8_t>(a + gap)};
      }
    }
  }
  return pairs;
}();

/// A way to share 16 sorted pixels between a palette's colours.
struct Division {
  /// How many lie before each colour but the first. The fourth is padding.
  std::array<uint8_t, 4> cuts;
  /// Turns the sum of what lies before the cuts into the spread that the palette explains.
  float scale;
};

/// Those that use both ends.
struct Divisions {
  static const Divisions& Get();

  std::vector<Division> of_four;
  /// The first cut is 0, and the others are the two.
  std::vector<Division> of_three;
};

/// For twice a channel's value, the two widened ends, a byte each, whose second shade is nearest.
using FlatEnds = std::array<uint16_t, 511>;
const FlatEnds& FlatEndsFor(bool three_colors, bool six_bits);

}  // namespace databuild::texture::bc
