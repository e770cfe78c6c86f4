// Fitting all 64 partitions would be slow, so their errors are estimated from their moments.
#pragma once
#include "builders/texture/bc7/moments.h"
#include "builders/texture/bc7/partitions.h"

namespace databuild::texture::bc7 {

/// For each partition, Spread's sums over its subsets.
template <typename F>
struct PartitionSpreads {
  std::array<F, 64> total{};
  std::array<F, 64> along{};
};

template <typename F, size_t kChannels>
PartitionSpreads<F> MeasurePartitions(const Pixels<F, kChannels>& pixels, int subsets) {
  // With the sums of every set of pixels within a row, any subset is three additions.
  std::array<std::array<Moments<F, kChannels>, 16>, 4> rows;
  for (size_t y = 0; y < 4; ++y) {
    for (size_t x = 0; x < 4; ++x) {
      Moments<F, kChannels> pixel;
      pixel.Add(pixels[y * 4 + x], Splat<F>(1));
      for (size_t set = 0; set < 1U << x; ++set) rows[y][set | 1U << x] = rows[y][set] + pixel;
    }
  }
  PartitionSpreads<F> spreads;
  const std::span<const Partition> partitions = PartitionsInto(subsets);
  for (int subset = 0; subset < subsets; ++subset) {
    for (size_t i = 0; i < partitions.size(); ++i) {
      const uint16_t members = partitions[i].members[subset];
      const Spread<F, kChannels> spread =
          SpreadOf<1>((rows[0][members & 15] + rows[1][members >> 4 & 15]) +
                      (rows[2][members >> 8 & 15] + rows[3][members >> 12]));
      spreads.total[i] += spread.total;
      spreads.along[i] += spread.along;
    }
  }
  return spreads;
}

/// Hands out a mode's partition numbers, the most promising first.
template <typename F>
class PartitionRanking {
 public:
  PartitionRanking(const PartitionSpreads<F>& spreads, const Mode& mode)
      : count_(1 << mode.partition_bits) {
    // Indices remove all the spread along a line but what falls between their steps.
    const auto steps = static_cast<float>((1 << mode.index_bits) - 1);
    const float removed = 1 - 0.5F / (steps * steps);
    for (int i = 0; i < count_; ++i) errors_[i] = spreads.total[i] - spreads.along[i] * removed;
  }

  F Next() {
    F least = errors_[0];
    F number{};
    for (int i = 1; i < count_; ++i) {
      CopyWhere(errors_[i] < least, Splat<F>(i), number);
      least = Min(errors_[i], least);
    }
    for (size_t lane = 0; lane < kLanes<F>; ++lane) errors_[int(number[lane])][lane] = kHuge;
    return number;
  }

 private:
  int count_;
  std::array<F, 64> errors_;
};

}  // namespace databuild::texture::bc7
