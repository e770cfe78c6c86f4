#include "builders/texture/coverage.h"

#include <array>
#include <cmath>
#include <numeric>

namespace databuild::texture {
namespace {

using Histogram = std::array<uint64_t, 256>;

Histogram AlphasOf(const Image& image) {
  Histogram counts{};
  for (size_t at = 3; at < image.pixels.size(); at += 4)
    ++counts[static_cast<uint8_t>(image.pixels[at])];
  return counts;
}

}  // namespace

double CoverageOf(const Image& image, uint8_t cutoff) {
  const Histogram counts = AlphasOf(image);
  return static_cast<double>(std::accumulate(counts.begin() + cutoff, counts.end(), uint64_t{0})) /
         static_cast<double>(image.size.pixels());
}

void RestoreCoverage(Image& level, uint8_t cutoff, double coverage) {
  const Histogram counts = AlphasOf(level);
  const auto wanted =
      static_cast<uint64_t>(std::llround(coverage * static_cast<double>(level.size.pixels())));
  // All above `edge` are drawn, and `spare` of those that are equal to it.
  int edge = 255;
  uint64_t spare = wanted;
  while (edge > 0 && counts[edge] <= spare) spare -= counts[edge--];
  int least_drawn = edge + 1;
  while (least_drawn < 256 && counts[least_drawn] == 0) ++least_drawn;
  if (spare == 0 && edge < cutoff && cutoff <= least_drawn) return;

  // Away from the cutoff, so that block compression leaves each on its side.
  const int drawn = cutoff + (255 - cutoff) / 8;
  const int hidden = (cutoff - 1) * 7 / 8;
  uint64_t error = counts[edge] / 2;
  for (size_t at = 3; at < level.pixels.size(); at += 4) {
    const int alpha = static_cast<uint8_t>(level.pixels[at]);
    int scaled = alpha > edge ? drawn + (255 - drawn) * (alpha - edge) / (255 - edge)
                              : hidden * alpha / std::max(edge, 1);
    // A regular pattern averages to one value, whose pixels take turns.
    if (alpha == edge && (error += spare) >= counts[edge]) {
      error -= counts[edge];
      scaled = drawn;
    }
    level.pixels[at] = static_cast<char>(scaled);
  }
}

}  // namespace databuild::texture
