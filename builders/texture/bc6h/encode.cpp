// Minimises the squared error of the halves' bits. Those are nearly the logarithm of the light, so
// an error counts by its share of a pixel's brightness. Only exactly rounded operations are used.
#include "builders/texture/bc6h/block.h"
#include "builders/texture/block_bits.h"
#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace bc6h {
namespace {

using Point = std::array<float, 3>;
/// Before quantizing, in the units of a half's bits.
using Lines = std::array<Point, 4>;

float Dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Point Minus(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
Point Step(const Point& from, const Point& way, float far) {
  return {from[0] + way[0] * far, from[1] + way[1] * far, from[2] + way[2] * far};
}

// About two wide values give each half. This aims between them, so a flat block is exact.
int Quantize(float half_bits, int bits) {
  const float wide = std::clamp((half_bits + 0.75F) * 64 / 31, 0.0F, 65535.0F);
  return static_cast<int>(wide) >> (16 - bits);
}

/// The line that lies closest to some pixels.
struct Axis {
  Point mean{};
  /// Of length 1, or 0 when the pixels are equal.
  Point way{};
  /// What eight steps along it would leave, roughly.
  float error = 0;
};

class Search {
 public:
  explicit Search(ByteView halves) {
    for (size_t i = 0; i < kPixels; ++i) {
      for (size_t c = 0; c < 3; ++c) {
        const auto half = LoadRaw<uint16_t>(halves, i * 8 + c * 2);
        colors_[i][c] = (half & kHalfSign) != 0 ? 0 : half;
        points_[i][c] = static_cast<float>(colors_[i][c]);
      }
    }
  }

  const Block& Run(Quality quality) {
    // An error of 4 is under half a percent, and finer than two regions' endpoints.
    constexpr int64_t kErrorOfOneRegion = kPixels * 3 * 4 * 4;
    const int rounds = quality == Quality::kThorough ? 4 : 2;
    Refine(1, 0, rounds);
    if (quality == Quality::kFast || best_.error <= kErrorOfOneRegion) return best_.block;
    std::array<std::pair<float, int>, 1 << kPartitionBits> ranked{};
    for (int i = 0; i < std::ssize(ranked); ++i) {
      const bc7::Partition& partition = bc7::PartitionsInto(2)[i];
      ranked[i] = {AxisOf(partition.members[0]).error + AxisOf(partition.members[1]).error, i};
    }
    std::ranges::sort(ranked);
    for (int i = 0; i < (quality == Quality::kThorough ? 8 : 2); ++i)
      Refine(2, ranked[i].second, rounds);
    return best_.block;
  }

 private:
  struct Trial {
    Block block;
    int64_t error = INT64_MAX;
  };

  Axis AxisOf(uint32_t members) const {
    Axis axis;
    const float share = 1 / static_cast<float>(std::popcount(members));
    for (uint32_t left = members; left != 0; left &= left - 1)
      axis.mean = Step(axis.mean, points_[std::countr_zero(left)], share);
    std::array<Point, 3> spread{};
    for (uint32_t left = members; left != 0; left &= left - 1) {
      const Point off = Minus(points_[std::countr_zero(left)], axis.mean);
      for (size_t c = 0; c < 3; ++c) spread[c] = Step(spread[c], off, off[c]);
    }
    size_t widest = spread[1][1] > spread[0][0] ? 1 : 0;
    if (spread[2][2] > spread[widest][widest]) widest = 2;
    if (spread[widest][widest] < 0.25F) return axis;
    axis.way[widest] = 1;
    float along = 0;
    for (int round = 0; round < 3; ++round) {
      const Point next = {Dot(spread[0], axis.way), Dot(spread[1], axis.way),
                          Dot(spread[2], axis.way)};
      along = std::sqrt(Dot(next, next));
      axis.way = Step({}, next, 1 / along);
    }
    axis.error = spread[0][0] + spread[1][1] + spread[2][2] - along * (63.0F / 64);
    return axis;
  }

  // Each region's line spans its pixels, from the end that is nearer to its anchor.
  Lines Span(int regions, const bc7::Partition& partition) const {
    Lines lines{};
    for (int region = 0; region < regions; ++region) {
      const uint32_t members = partition.members[region];
      const Axis axis = AxisOf(members);
      const auto along = [&](uint32_t pixels) {
        return Dot(Minus(points_[std::countr_zero(pixels)], axis.mean), axis.way);
      };
      float low = 0;
      float high = 0;
      for (uint32_t left = members; left != 0; left &= left - 1) {
        low = std::min(low, along(left));
        high = std::max(high, along(left));
      }
      if (along(members & partition.anchors) * 2 > low + high) std::swap(low, high);
      lines[region * 2] = Step(axis.mean, axis.way, low);
      lines[region * 2 + 1] = Step(axis.mean, axis.way, high);
    }
    return lines;
  }

  // The least-squares ends for a block's indices.
  void Refit(const Block& block, const bc7::Partition& partition, Lines& lines) const {
    for (int region = 0; region < block.mode->regions; ++region) {
      const uint32_t members = partition.members[region];
      const float share = 1 / static_cast<float>(std::popcount(members));
      const auto weight = [&](int pixel) {
        return static_cast<float>(IndexWeight(block.indices[pixel], block.mode->index_bits())) / 64;
      };
      Point mean{};
      float mean_weight = 0;
      for (uint32_t left = members; left != 0; left &= left - 1) {
        mean = Step(mean, points_[std::countr_zero(left)], share);
        mean_weight += weight(std::countr_zero(left)) * share;
      }
      Point slope{};
      float spread = 0;
      for (uint32_t left = members; left != 0; left &= left - 1) {
        const float off = weight(std::countr_zero(left)) - mean_weight;
        slope = Step(slope, Minus(points_[std::countr_zero(left)], mean), off);
        spread += off * off;
      }
      if (spread < 1e-3F) continue;
      lines[region * 2] = Step(mean, slope, -mean_weight / spread);
      lines[region * 2 + 1] = Step(mean, slope, (1 - mean_weight) / spread);
    }
  }

  void ChooseIndices(const bc7::Partition& partition, Trial& trial) const {
    Block& block = trial.block;
    const Mode& mode = *block.mode;
    const int count = 1 << mode.index_bits();
    trial.error = 0;
    for (int region = 0; region < mode.regions; ++region) {
      std::array<Color, 16> palette{};
      for (size_t c = 0; c < 3; ++c) {
        const int first = Unquantize(block.endpoints[region * 2][c], mode.bits);
        const int second = Unquantize(block.endpoints[region * 2 + 1][c], mode.bits);
        for (int i = 0; i < count; ++i)
          palette[i][c] = ToHalfBits(BlendEnds(first, second, IndexWeight(i, mode.index_bits())));
      }
      for (uint32_t left = partition.members[region]; left != 0; left &= left - 1) {
        const int pixel = std::countr_zero(left);
        // The error, and below it the index.
        int64_t least = INT64_MAX;
        for (int i = 0; i < count >> (partition.anchors >> pixel & 1); ++i) {
          int64_t error = 0;
          for (size_t c = 0; c < 3; ++c) {
            const int64_t off = palette[i][c] - colors_[pixel][c];
            error += off * off;
          }
          least = std::min(least, error << 4 | i);
        }
        block.indices[pixel] = least & 15;
        trial.error += least >> 4;
      }
    }
  }

  // In the most precise mode that holds the lines. The least precise holds any.
  Trial Fit(int regions, int partition, const Lines& lines) const {
    Trial trial{{.partition = partition}};
    for (const Mode& mode : Modes()) {
      if (mode.regions != regions) continue;
      trial.block.mode = &mode;
      for (int end = 0; end < regions * 2; ++end) {
        for (size_t c = 0; c < 3; ++c)
          trial.block.endpoints[end][c] = Quantize(lines[end][c], mode.bits);
      }
      if (Holds(mode, trial.block.endpoints)) break;
    }
    ChooseIndices(bc7::PartitionsInto(regions)[partition], trial);
    return trial;
  }

  void Refine(int regions, int number, int rounds) {
    const bc7::Partition& partition = bc7::PartitionsInto(regions)[number];
    Lines lines = Span(regions, partition);
    for (int round = 0; round < rounds && best_.error > 0; ++round) {
      const Trial trial = Fit(regions, number, lines);
      if (trial.error < best_.error) best_ = trial;
      if (round + 1 < rounds) Refit(trial.block, partition, lines);
    }
  }

  std::array<Color, kPixels> colors_{};
  std::array<Point, kPixels> points_{};
  Trial best_;
};

}  // namespace
}  // namespace bc6h

void CompressBc6h(const Strip& strip, Quality quality, char* out) {
  constexpr size_t kPixelBytes = kPixels * 8;
  for (size_t i = 0; i < strip.visible.size(); ++i) {
    bc6h::Search search(ByteView(strip.pixels).substr(i * kPixelBytes, kPixelBytes));
    bc6h::Pack(search.Run(quality), out + i * 16);
  }
}

}  // namespace databuild::texture
