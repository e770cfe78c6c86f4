// The two halves of fitting a colour block: the best ends for given indices, and the best indices
// for given ends. Errors are exact, for a decoder that rounds the colours between the ends down.
#pragma once
#include "builders/texture/bc/batch.h"

namespace databuild::texture::bc {

/// The last end's share of a palette's second colour. With a half, the second and third are one.
inline constexpr float kFourColors = 1.0F / 3;
inline constexpr float kThreeColors = 0.5F;

template <typename F>
using Rgb = Color<F, 3>;

template <typename F>
struct Palette {
  /// Widened from 5, 6 and 5 bits to 8.
  Rgb<F> first;
  Rgb<F> last;
  F share;
  /// The sum of squared errors, less that of the squared pixels.
  F error;
  /// The same if the ends were not rounded: the least of all palettes taken or refused.
  F unrounded;

  void TakeIfBetter(const Palette& other) {
    const Mask<F> better = other.error < error;
    CopyWhere(better, other.first, first);
    CopyWhere(better, other.last, last);
    CopyWhere(better, other.share, share);
    error = Min(other.error, error);
    unrounded = Min(other.unrounded, unrounded);
  }
};

/// The pixels of each colour of a palette, in order along it.
template <typename F>
struct Clusters {
  std::array<F, 4> counts;
  std::array<Rgb<F>, 4> sums;
};

/// Each pixel's place along a palette, from 0 to 3.
template <typename F>
using Places = std::array<Mask<F>, kPixels>;

constexpr float HighestCode(size_t channel) { return channel == 1 ? 63 : 31; }

/// Repeats a code's high bits below it.
template <typename F>
F Widen(F code, size_t channel) {
  return Round(code * (channel == 1 ? 4.0625F : 8.25F) - 0.47F);
}

template <typename F>
std::array<F, 4> Shades(F first, F last, F share) {
  const F step = (last - first) * share;
  return {first, Round(first - 0.4F + step), Round(last - 0.4F - step), last};
}

template <typename F>
F ChannelError(const Clusters<F>& clusters, size_t channel, const std::array<F, 4>& shades) {
  std::array<F, 4> errors;
  for (size_t k = 0; k < 4; ++k)
    errors[k] = (clusters.counts[k] * shades[k] - clusters.sums[k][channel] * 2) * shades[k];
  return (errors[0] + errors[1]) + (errors[2] + errors[3]);
}

/// Least squares, and then `kTries` codes around its first end, each with the last that suits it.
template <int kTries, typename F>
Palette<F> FitEnds(const Clusters<F>& clusters, F share) {
  constexpr float kLeast = 1e-4F;
  constexpr float kCount = kPixels;
  const auto& [counts, sums] = clusters;
  const F rest = 1 - share;
  const F weight = counts[1] * share + counts[2] * rest + counts[3];
  const F crossed = (counts[1] + counts[2]) * share * rest;
  const F per_spread = 1 / (weight - crossed - weight * weight / kCount + kLeast);
  const F last_per_first = crossed / (weight - crossed + kLeast);
  const F first_per_last = crossed / (kCount - weight - crossed + kLeast);
  Palette<F> palette{.share = share, .error = F{}};
  for (size_t c = 0; c < 3; ++c) {
    // Aims higher by what rounding down takes away.
    const F second = sums[1][c] + counts[1] * 0.3F;
    const F third = sums[2][c] + counts[2] * 0.3F;
    const F mean = (sums[0][c] + second + third + sums[3][c]) / kCount;
    const F slope = (second * share + third * rest + sums[3][c] - weight * mean) * per_spread;
    const F first = mean - slope * weight / kCount;
    const F last = first + slope;
    const F sum = sums[0][c] + sums[1][c] + sums[2][c] + sums[3][c];
    const F along = sums[1][c] * share + sums[2][c] * rest + sums[3][c] - weight * sum / kCount;
    palette.unrounded -= sum * sum / kCount + along * along * per_spread;
    const float top = HighestCode(c);
    const F held_first = first + (last - Clamp(last, 255)) * first_per_last;
    const F lowest = Clamp(Round(held_first * (top / 255) - (kTries - 1) * 0.5F), top + 1 - kTries);
    F least = Splat<F>(kHuge);
    for (int i = 0; i < kTries; ++i) {
      const F a = Widen(lowest + static_cast<float>(i), c);
      const F b = Widen(Round(Clamp((last + (first - a) * last_per_first) * (top / 255), top)), c);
      const F error = ChannelError(clusters, c, Shades(a, b, share));
      palette.first[c] = i == 0 ? a : error < least ? a : palette.first[c];
      palette.last[c] = i == 0 ? b : error < least ? b : palette.last[c];
      least = Min(error, least);
    }
    palette.error += least;
  }
  return palette;
}

/// The colours of a block in each lane.
template <typename F>
class ColorBlock {
 public:
  explicit ColorBlock(const Packed<F>& packed) {
    for (size_t i = 0; i < kPixels; ++i) {
      for (size_t c = 0; c < 3; ++c) pixels_[i][c] = ChannelOf<F>(packed[i], c);
      pairs_[i] = {packed[i] & 0xFF00FF, (packed[i] >> 8 & 255) | 0x10000};
      for (size_t half = 0; half < 2; ++half) total_[half] += pairs_[i][half];
    }
  }

  const Pixels<F, 3>& pixels() const { return pixels_; }

  Rgb<F> Mean() const {
    Rgb<F> mean = SumsOf(total_);
    for (F& channel : mean) channel *= 1.0F / kPixels;
    return mean;
  }

  F Squares() const {
    F sum{};
    for (const Rgb<F>& pixel : pixels_) sum += Dot(pixel, pixel);
    return sum;
  }

  /// A pixel's cluster is the number of `limits`, which rise, that its key exceeds.
  template <typename Key>
  Clusters<F> Divide(const std::array<Key, kPixels>& keys, const std::array<Key, 3>& limits) const {
    std::array<Pair, 5> from = {total_};
#pragma GCC unroll 2
    for (size_t i = 0; i < kPixels; ++i) {
      for (size_t k = 0; k < 3; ++k) {
        const Mask<F> beyond = keys[i] > limits[k];
        for (size_t half = 0; half < 2; ++half) from[k + 1][half] += pairs_[i][half] & beyond;
      }
    }
    Clusters<F> clusters;
    for (size_t k = 0; k < 4; ++k) {
      const Pair within = {from[k][0] - from[k + 1][0], from[k][1] - from[k + 1][1]};
      clusters.counts[k] = ToFloats<F>(within[1] >> 16);
      clusters.sums[k] = SumsOf(within);
    }
    return clusters;
  }

  Clusters<F> Divide(const Places<F>& places) const {
    return Divide(places, {Mask<F>{}, Mask<F>{} + 1, Mask<F>{} + 2});
  }

  Places<F> Nearest(const Palette<F>& palette) const {
    // Four times how much further a colour is than the first, plus its place: a whole number.
    std::array<Rgb<F>, 3> slopes;
    std::array<F, 3> offsets = {Splat<F>(1), Splat<F>(2), Splat<F>(3)};
    for (size_t c = 0; c < 3; ++c) {
      const std::array<F, 4> shades = Shades(palette.first[c], palette.last[c], palette.share);
      for (size_t k = 0; k < 3; ++k) {
        slopes[k][c] = (shades[0] - shades[k + 1]) * 8;
        offsets[k] -= slopes[k][c] * (shades[0] + shades[k + 1]) * 0.5F;
      }
    }
    Places<F> places;
#pragma GCC unroll 2
    for (size_t i = 0; i < kPixels; ++i) {
      F least{};
      for (size_t k = 0; k < 3; ++k) least = Min(Dot(pixels_[i], slopes[k]) + offsets[k], least);
      places[i] = ToInts(least) & 3;
    }
    return places;
  }

  /// As Nearest, as if the four colours lay evenly on a line.
  Places<F> Projected(const Palette<F>& palette) const {
    Rgb<F> way = Minus(palette.last, palette.first);
    const F scale = 3 / (Dot(way, way) + 1e-3F);
    for (F& channel : way) channel *= scale;
    const F start = Dot(palette.first, way) - (way[0] + way[1] + way[2]) * 0.2F - 0.5F;
    Places<F> places;
    for (size_t i = 0; i < kPixels; ++i) places[i] = ToInts(Clamp(Dot(pixels_[i], way) - start, 3));
    return places;
  }

 private:
  /// Red and blue, and green and a count, in 16 bits each: two additions sum all four.
  using Pair = std::array<Mask<F>, 2>;

  static Rgb<F> SumsOf(const Pair& pair) {
    return {ToFloats<F>(pair[0] & 0xFFFF), ToFloats<F>(pair[1] & 0xFFFF),
            ToFloats<F>(pair[0] >> 16)};
  }

  Pixels<F, 3> pixels_;
  std::array<Pair, kPixels> pairs_;
  Pair total_{};
};

template <typename F>
Mask<F> To565(const Rgb<F>& color) {
  return ToInts(color[0]) >> 3 << 11 | ToInts(color[1]) >> 2 << 5 | ToInts(color[2]) >> 3;
}

/// The order of the ends tells the number of colours. The index of transparent black is never
/// used, since Direct3D and WebGPU have no BC1 without alpha.
template <typename F>
Words<F> PackColors(const Palette<F>& palette, const Places<F>& places) {
  constexpr int32_t kLowBits = 0x55555555;
  std::array<Mask<F>, 2> halves{};
  for (size_t i = 0; i < kPixels; ++i) halves[i / 8] |= places[i] << static_cast<int>(i % 8 * 2);
  const Mask<F> first = To565(palette.first);
  const Mask<F> last = To565(palette.last);
  const Mask<F> three = palette.share == kThreeColors;
  const Mask<F> swap = (first < last) ^ three;
  const Mask<F> along = (halves[0] | halves[1] << 16) ^ swap;
  const Mask<F> low = along & kLowBits;
  const Mask<F> high = along >> 1 & kLowBits;
  const Mask<F> indices = (low ^ high) << 1 | (high & (low | ~three));
  return {swap ? last | first << 16 : first | last << 16, indices & (first != last)};
}

}  // namespace databuild::texture::bc
