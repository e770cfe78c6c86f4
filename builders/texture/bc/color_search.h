// Finds a block's palette. Each try divides the pixels along their principal axis and fits ends to
// that. The best then takes turns between nearest indices and new ends.
#pragma once
#include <algorithm>
#include <span>

#include "builders/texture/bc/color_fit.h"
#include "builders/texture/bc/color_tables.h"

namespace databuild::texture::bc {

/// A try, as the places along a palette at which a block's extreme pixels lie.
struct Reach {
  float share;
  float from;
  float to;
};

/// The first two span the palette. The rest leave an end beyond the pixels, which brings more
/// colours between the ends within reach.
inline constexpr std::array<Reach, 9> kReaches = {{{kFourColors, 0, 3},
                                                   {kThreeColors, 0, 2},
                                                   {kFourColors, 0, 2},
                                                   {kFourColors, 1, 3},
                                                   {kFourColors, 1, 2},
                                                   {kFourColors, 0, 1},
                                                   {kFourColors, 2, 3},
                                                   {kThreeColors, 0, 1},
                                                   {kThreeColors, 1, 2}}};

struct ColorEffort {
  /// Also tries the mean colour, and the divisions that would be best if ends were not rounded.
  bool sorts;
  /// Some of kReaches.
  std::span<const Reach> reaches;
  /// Turns for each try, and then for the best.
  int turns_each;
  int turns;
};

template <typename F>
struct Found {
  Words<F> words;
  /// The sum of squared errors is at most this.
  F error;
  /// The part of that which comes of rounding the ends.
  F rounding;
};

template <typename F>
class ColorSearch {
 public:
  /// Only BC1 has palettes of three colours.
  ColorSearch(const Packed<F>& pixels, bool allows_three)
      : block_(pixels), allows_three_(allows_three) {
    Project();
  }

  /// One try, with no search for its ends.
  Words<F> Guess() const {
    const Limits limits = LimitsOf({kFourColors, -0.25F, 3.25F});
    Palette<F> best = FitEnds<1>(block_.Divide(along_, limits), Splat<F>(kFourColors));
    best.TakeIfBetter(Flat(kFourColors));
    return PackColors(best, block_.Projected(best));
  }

  Found<F> Run(const ColorEffort& effort) const {
    Palette<F> best{.error = Splat<F>(kHuge), .unrounded = Splat<F>(kHuge)};
    if (effort.sorts) best = Flat(kFourColors);
    if (effort.sorts && allows_three_) best.TakeIfBetter(Flat(kThreeColors));
    std::array<Try, kMostTries> tries;
    size_t count = effort.sorts ? AddBestDivisions(tries) : 0;
    for (const Reach& reach : effort.reaches) {
      if (allows_three_ || reach.share == kFourColors)
        tries[count++] = {reach.share, LimitsOf(reach)};
    }
    for (const Try& each : std::span(tries).first(count)) {
      const Palette<F> fitted =
          FitEnds<2>(block_.Divide(along_, each.limits), Splat<F>(each.share));
      best.TakeIfBetter(Refined(fitted, effort.turns_each));
    }
    best = Refined(best, effort.turns);
    return {PackColors(best, block_.Nearest(best)), best.error + block_.Squares(),
            best.error - best.unrounded};
  }

 private:
  using Limits = std::array<F, 3>;
  struct Try {
    float share;
    Limits limits;
  };
  static constexpr size_t kMostTries = 3 + kReaches.size();

  void Project() {
    const Rgb<F> mean = block_.Mean();
    std::array<Rgb<F>, 3> matrix{};
    for (const Rgb<F>& pixel : block_.pixels()) {
      for (size_t a = 0; a < 3; ++a) {
        for (size_t b = a; b < 3; ++b) matrix[a][b] += pixel[a] * pixel[b];
      }
    }
    for (size_t a = 0; a < 3; ++a) {
      for (size_t b = a; b < 3; ++b) matrix[a][b] -= mean[a] * mean[b] * float{kPixels};
    }
    const Rgb<F> axis = PrincipalAxis(matrix);
    const F middle = Dot(mean, axis);
    for (size_t i = 0; i < kPixels; ++i) {
      along_[i] = Dot(block_.pixels()[i], axis) - middle;
      lowest_ = Min(along_[i], lowest_);
      highest_ = Max(along_[i], highest_);
    }
  }

  /// Of any length. In a high power of the covariance, of which `matrix` has the upper half, the
  /// longest row lies along it.
  static Rgb<F> PrincipalAxis(std::array<Rgb<F>, 3> matrix) {
    const F scale = 1 / (matrix[0][0] + matrix[1][1] + matrix[2][2] + 1e-3F);
    for (size_t a = 0; a < 3; ++a) {
      // The floor keeps the powers clear of subnormal numbers, which are slow.
      for (size_t b = a; b < 3; ++b) matrix[b][a] = matrix[a][b] = matrix[a][b] * scale + 1e-4F;
    }
    for (int squaring = 0; squaring < 3; ++squaring) {
      const std::array<Rgb<F>, 3> root = matrix;
      for (size_t a = 0; a < 3; ++a) {
        for (size_t b = a; b < 3; ++b) matrix[b][a] = matrix[a][b] = Dot(root[a], root[b]);
      }
    }
    Rgb<F> axis = matrix[0];
    CopyWhere(matrix[1][1] > matrix[0][0], matrix[1], axis);
    CopyWhere(matrix[2][2] > Max(matrix[0][0], matrix[1][1]), matrix[2], axis);
    return axis;
  }

  Limits LimitsOf(const Reach& reach) const {
    const F step = (highest_ - lowest_) * (1 / (reach.to - reach.from));
    const auto at = [&](float place) { return lowest_ + step * (place - reach.from); };
    if (reach.share == kThreeColors) return {at(0.5F), at(1.5F), at(1.5F)};
    return {at(0.5F), at(1.5F), at(2.5F)};
  }

  /// Those into four and into three that leave the least error along the axis. Returns how many.
  size_t AddBestDivisions(std::array<Try, kMostTries>& tries) const {
    PerPixel<F> sorted = along_;
#pragma GCC unroll 64
    for (const auto& [a, b] : kSortingNetwork) {
      const F lesser = Min(sorted[a], sorted[b]);
      sorted[b] = Max(sorted[a], sorted[b]);
      sorted[a] = lesser;
    }
    std::array<F, kPixels> below{};
    for (size_t i = 1; i < kPixels; ++i) below[i] = below[i - 1] + sorted[i - 1];
    const Divisions& divisions = Divisions::Get();
    tries[0] = {kFourColors, BestOf(divisions.of_four, 1, 15, sorted, below)};
    const Limits three = BestOf(divisions.of_three, 0, 0, sorted, below);
    if (allows_three_) {
      tries[1] = {kThreeColors, {three[1], three[2], three[2]}};
      return 2;
    }
    tries[1] = {kFourColors, three};
    tries[2] = {kFourColors, {three[1], three[2], Splat<F>(kHuge)}};
    return 3;
  }

  /// `divisions` are all those whose first cut is from `first` to `last`, in order.
  static Limits BestOf(std::span<const Division> divisions, size_t first, size_t last,
                       const PerPixel<F>& sorted, const PerPixel<F>& below) {
    F least{};
    Mask<F> best = Mask<F>{} + std::bit_cast<int32_t>(divisions[0].cuts);
    const Division* each = divisions.data();
    for (size_t a = first; a <= last; ++a) {
#pragma GCC unroll 16
      for (size_t b = 1; b < kPixels; ++b) {
        if (b < a) continue;
        const F two = below[a] + below[b];
#pragma GCC unroll 16
        for (size_t c = b; c < kPixels; ++c, ++each) {
          const F fit = (two + below[c]) * each->scale;
          best = fit < least ? Mask<F>{} + std::bit_cast<int32_t>(each->cuts) : best;
          least = Min(least, fit);
        }
      }
    }
    Limits limits;
    for (size_t k = 0; k < 3; ++k) {
      const Mask<F> cut = best >> static_cast<int>(k * 8) & 255;
      limits[k] = Splat<F>(-kHuge);
      for (int i = 1; i < int{kPixels}; ++i) limits[k] = cut == i ? sorted[i - 1] : limits[k];
    }
    return limits;
  }

  /// Every pixel as the colour between the ends that is nearest to their mean.
  Palette<F> Flat(float share) const {
    const Rgb<F> mean = block_.Mean();
    Palette<F> palette{.share = Splat<F>(share), .error = F{}};
    for (size_t c = 0; c < 3; ++c) {
      const FlatEnds& table = FlatEndsFor(share == kThreeColors, c == 1);
      const Mask<F> halves = ToInts(mean[c] * 2);
      Mask<F> ends{};
      for (size_t lane = 0; lane < kLanes<F>; ++lane) ends[lane] = table[halves[lane]];
      palette.first[c] = ToFloats<F>(ends & 255);
      palette.last[c] = ToFloats<F>(ends >> 8);
      const F shade = Shades(palette.first[c], palette.last[c], palette.share)[1];
      palette.error += (shade - mean[c] * 2) * shade * float{kPixels};
    }
    return palette;
  }

  Palette<F> Refined(Palette<F> palette, int turns) const {
    for (int turn = 0; turn < turns; ++turn)
      palette.TakeIfBetter(FitEnds<2>(block_.Divide(block_.Nearest(palette)), palette.share));
    return palette;
  }

  ColorBlock<F> block_;
  bool allows_three_;
  /// Each pixel's distance from the mean, along the axis.
  PerPixel<F> along_;
  F lowest_{};
  F highest_{};
};

}  // namespace databuild::texture::bc
