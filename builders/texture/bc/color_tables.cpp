#include "builders/texture/bc/color_tables.h"

#include <cmath>
#include <cstdlib>

namespace databuild::texture::bc {
namespace {

/// With a step of 1 at each cut.
float InverseDeviation(std::array<int, 3> cuts) {
  int sum = 0;
  int squares = 0;
  for (int i = 0; i < 16; ++i) {
    int place = 0;
    for (const int cut : cuts) place += i >= cut ? 1 : 0;
    sum += place;
    squares += place * place;
  }
  return 1 / std::sqrt(static_cast<float>(squares * 16 - sum * sum));
}

Divisions MakeDivisions() {
  Divisions all;
  for (uint8_t a = 1; a < 16; ++a) {
    for (uint8_t b = a; b < 16; ++b) {
      for (uint8_t c = b; c < 16; ++c)
        all.of_four.push_back({{a, b, c}, InverseDeviation({a, b, c})});
      all.of_three.push_back({{0, a, b}, InverseDeviation({0, a, b})});
    }
  }
  return all;
}

FlatEnds MakeFlatEnds(int steps, int bits) {
  const auto widen = [&](int code) { return code << (8 - bits) | code >> (2 * bits - 8); };
  // Decoders differ in how they round, and by up to 3% of the distance between the ends.
  std::array<int, 256> doubts{};
  std::array<int, 256> ends_of{};
  ends_of.fill(-1);
  for (int pair = 0; pair < 1 << bits * 2; ++pair) {
    const int first = widen(pair >> bits);
    const int last = widen(pair % (1 << bits));
    const auto [shade, fraction] = std::div(first * (steps - 1) + last, steps);
    const int doubt = fraction * 100 / steps + std::abs(last - first) * 3;
    if (ends_of[shade] >= 0 && doubts[shade] <= doubt) continue;
    doubts[shade] = doubt;
    ends_of[shade] = first | last << 8;
  }
  FlatEnds table{};
  for (int halves = 0; halves < static_cast<int>(table.size()); ++halves) {
    int below = halves / 2;
    int above = (halves + 1) / 2;
    while (ends_of[below] < 0) --below;
    while (ends_of[above] < 0) ++above;
    table[halves] = ends_of[halves < below + above ? below : above];
  }
  return table;
}

}  // namespace

const Divisions& Divisions::Get() {
  static const Divisions divisions = MakeDivisions();
  return divisions;
}

const FlatEnds& FlatEndsFor(bool three_colors, bool six_bits) {
  static const std::array tables = {MakeFlatEnds(3, 5), MakeFlatEnds(3, 6), MakeFlatEnds(2, 5),
                                    MakeFlatEnds(2, 6)};
  return tables[(three_colors ? 2 : 0) + (six_bits ? 1 : 0)];
}

}  // namespace databuild::texture::bc
