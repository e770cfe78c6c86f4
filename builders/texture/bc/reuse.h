// How a colour block or a channel block can be made of the parts of earlier ones. Each lane holds
// one candidate for the same pixels.
#pragma once
#include "builders/texture/bc/channel_search.h"
#include "builders/texture/bc/color_fit.h"

namespace databuild::texture::bc {

using Eight = EightLanes;
using Candidates = Words<Eight>;

/// A block as a line: pixel i is about `first + (last - first) * shares[i]`.
struct Line {
  std::array<float, 3> first{};
  std::array<float, 3> last{};
  std::array<float, kPixels> shares{};
};

inline Packed<Eight> InEveryLane(const char* pixels) {
  Packed<Eight> packed;
  for (size_t i = 0; i < kPixels; ++i) {
    int32_t pixel = 0;
    std::memcpy(&pixel, pixels + i * 4, sizeof pixel);
    packed[i] = Mask<Eight>{} + pixel;
  }
  return packed;
}

class ColorReuse {
 public:
  static constexpr size_t kEndBytes = 4;
  /// Whether the ends alone are long enough for a match.
  static constexpr bool kMatchesEnds = true;

  ColorReuse(const char* pixels, bool allows_three)
      : block_(InEveryLane(pixels)), squares_(block_.Squares()), allows_three_(allows_three) {}

  std::array<float, 3> Pixel(size_t i) const {
    const Rgb<Eight>& pixel = block_.pixels()[i];
    return {pixel[0][0], pixel[1][0], pixel[2][0]};
  }

  static Line LineOf(uint64_t block) {
    const Palette<Eight> palette = PaletteOf(Candidates::Of(block));
    const std::array<float, 4> shares = {0, 1, palette.share[0], 1 - palette.share[0]};
    Line line;
    for (size_t c = 0; c < 3; ++c) {
      line.first[c] = palette.first[c][0];
      line.last[c] = palette.last[c][0];
    }
    for (size_t i = 0; i < kPixels; ++i) line.shares[i] = shares[block >> (32 + i * 2) & 3];
    return line;
  }

  Eight ErrorOf(const Candidates& blocks) const {
    const Palette<Eight> palette = PaletteOf(blocks);
    const Clusters<Eight> clusters = ClustersOf(blocks);
    Eight error = squares_;
    for (size_t c = 0; c < 3; ++c)
      error += ChannelError(clusters, c, Shades(palette.first[c], palette.last[c], palette.share));
    // With ends in this order, BC1's last index is black, and GPUs disagree on BC3's last two.
    const Mask<Eight> unsafe = allows_three_ ? blocks.second & blocks.second >> 1 & 0x55555555
                                             : blocks.second & ~0x55555555;
    return ((unsafe != 0) & (palette.share == kThreeColors)) ? Splat<Eight>(kHuge) : error;
  }

  Candidates WithNewEnds(const Candidates& blocks) const {
    const Palette<Eight> fitted = FitEnds<2>(ClustersOf(blocks), PaletteOf(blocks).share);
    return {To565(fitted.first) | To565(fitted.last) << 16, blocks.second};
  }

  Candidates WithNewIndices(const Candidates& blocks) const {
    const Palette<Eight> palette = PaletteOf(blocks);
    return PackColors(palette, block_.Nearest(palette));
  }

 private:
  static Rgb<Eight> From565(Mask<Eight> color) {
    return {Widen(ToFloats<Eight>(color >> 11 & 31), 0), Widen(ToFloats<Eight>(color >> 5 & 63), 1),
            Widen(ToFloats<Eight>(color & 31), 2)};
  }

  static Palette<Eight> PaletteOf(const Candidates& blocks) {
    const Mask<Eight> first = blocks.first & 0xFFFF;
    const Mask<Eight> last = blocks.first >> 16 & 0xFFFF;
    const Eight share = first > last ? Splat<Eight>(kFourColors) : Splat<Eight>(kThreeColors);
    return {From565(first), From565(last), share, Eight{}, Eight{}};
  }

  Clusters<Eight> ClustersOf(const Candidates& blocks) const {
    const Mask<Eight> low = blocks.second & 0x55555555;
    const Mask<Eight> along = low << 1 | (low ^ (blocks.second >> 1 & 0x55555555));
    Places<Eight> places;
    for (size_t i = 0; i < kPixels; ++i) places[i] = along >> static_cast<int>(i * 2) & 3;
    return block_.Divide(places);
  }

  ColorBlock<Eight> block_;
  Eight squares_;
  bool allows_three_;
};

class ChannelReuse {
 public:
  static constexpr size_t kEndBytes = 2;
  static constexpr bool kMatchesEnds = false;

  /// An alpha of 0 or 255 stays so.
  ChannelReuse(const char* pixels, size_t channel) : is_alpha_(channel == 3) {
    for (size_t i = 0; i < kPixels; ++i) values_[i] = static_cast<uint8_t>(pixels[i * 4 + channel]);
  }

  std::array<float, 3> Pixel(size_t i) const { return {values_[i], 0, 0}; }

  static Line LineOf(uint64_t block) {
    const Candidates blocks = Candidates::Of(block);
    const Ramp ramp(blocks);
    Line line{{ramp.first[0]}, {ramp.last[0]}};
    for (size_t i = 0; i < kPixels; ++i) line.shares[i] = ramp.ShareOf(IndexOf(blocks, i))[0];
    return line;
  }

  Eight ErrorOf(const Candidates& blocks) const {
    const Ramp ramp(blocks);
    Eight error{};
    for (size_t i = 0; i < kPixels; ++i) {
      const Eight miss = ramp.ValueOf(IndexOf(blocks, i)) - values_[i];
      const bool is_kept = is_alpha_ && (values_[i] == 0 || values_[i] == 255);
      error += miss * miss * (is_kept ? kHuge : 1);
    }
    return error;
  }

  Candidates WithNewEnds(const Candidates& blocks) const {
    const Ramp ramp(blocks);
    LineFit<Eight> fit;
    for (size_t i = 0; i < kPixels; ++i)
      fit.Add(ramp.ShareOf(IndexOf(blocks, i)), Splat<Eight>(values_[i]));
    const auto [first, slope] = fit.Solve();
    const auto byte = [](Eight value) { return ToInts(Round(Clamp(value, 255))); };
    return {(blocks.first & ~0xFFFF) | byte(first) | byte(first + slope) << 8, blocks.second};
  }

 private:
  struct Ramp {
    explicit Ramp(const Candidates& blocks)
        : first(ToFloats<Eight>(blocks.first & 255)),
          last(ToFloats<Eight>(blocks.first >> 8 & 255)),
          per_step(first > last ? Splat<Eight>(1.0F / 7) : Splat<Eight>(1.0F / 5)) {}

    Eight ShareOf(Mask<Eight> index) const {
      return index > 1 ? (ToFloats<Eight>(index) - 1) * per_step : ToFloats<Eight>(index);
    }
    Eight ValueOf(Mask<Eight> index) const {
      const Eight between = Round(first - 0.43F + (last - first) * ShareOf(index));
      return ((index > 5) & (first <= last)) ? ToFloats<Eight>(index - 6) * 255 : between;
    }

    Eight first;
    Eight last;
    Eight per_step;
  };

  static Mask<Eight> IndexOf(const Candidates& blocks, size_t i) {
    const Mask<Eight> half =
        i < 8 ? (blocks.first >> 16 & 0xFFFF) | blocks.second << 16 : blocks.second >> 8;
    return half >> static_cast<int>(i % 8 * 3) & 7;
  }

  std::array<float, kPixels> values_;
  bool is_alpha_;
};

}  // namespace databuild::texture::bc
