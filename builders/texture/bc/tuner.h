// Goes through blocks in their stored order, and gives each the bytes with the least sum of error
// and priced bits. A block's bits are what zstd would spend: few where it repeats the ends, the
// indices or the whole of a recent one.
#pragma once
#include <algorithm>
#include <cmath>
#include <span>

#include "builders/texture/bc/reuse.h"

namespace databuild::texture::bc {

/// To within a tenth, and alike on every processor.
inline float RoughLog2(float value) {
  return static_cast<float>(std::bit_cast<int32_t>(value)) * 0x1p-23F - 126.95F;
}

/// What each byte costs outside a match, from how often it has been so.
class LiteralCosts {
 public:
  LiteralCosts() {
    counts_.fill(1);
    logs_.fill(0);
  }

  float Of(uint64_t bytes, size_t count) const {
    float bits = RoughLog2(total_) * static_cast<float>(count);
    for (size_t i = 0; i < count; ++i) bits -= logs_[bytes >> i * 8 & 255];
    return bits;
  }

  void Count(uint64_t bytes, size_t count) {
    for (size_t i = 0; i < count; ++i, bytes >>= 8)
      logs_[bytes & 255] = RoughLog2(++counts_[bytes & 255]);
    total_ += static_cast<float>(count);
  }

 private:
  std::array<float, 256> counts_;
  std::array<float, 256> logs_;
  float total_ = 256;
};

template <typename Reuse>
class Tuner {
 public:
  /// `price` is the squared error that one bit is worth, and `stride` the bytes of a whole block.
  Tuner(float price, size_t stride) : price_(price), stride_(static_cast<float>(stride)) {}

  /// Changes `block`, and returns its error.
  float Tune(const Reuse& reuse, uint64_t& block) {
    Choice best{block, kHuge};
    const Candidates own = Candidates::Of(block);
    const Eight none = Splat<Eight>(kHuge);
    Consider(reuse, own, none, none, best);
    const Likely likely = FindLikely(reuse, Reuse::LineOf(block));
    const Eight whole_bits = MatchBits(likely.whole.Ages(count_));
    Consider(reuse, Recall(likely.whole), whole_bits, Eight{}, best);
    const Candidates with_indices = Recall(likely.indices);
    const Eight index_bits = MatchBits(likely.indices.Ages(count_));
    Consider(reuse, reuse.WithNewEnds(with_indices), none, index_bits, best);
    if constexpr (Reuse::kMatchesEnds) {
      const Candidates with_ends = Recall(likely.ends);
      const Eight end_bits = MatchBits(likely.ends.Ages(count_));
      Consider(reuse, reuse.WithNewIndices(with_ends), end_bits, none, best);
      Consider(reuse, {with_ends.first, Candidates::Of(best.block).second}, end_bits,
               Splat<Eight>(best.index_bits > 0 ? best.index_bits : best.end_bits), best);
    }
    block = best.block;
    if (best.end_bits == kHuge) literals_.Count(block, Reuse::kEndBytes);
    if (best.index_bits == kHuge) literals_.Count(block >> Reuse::kEndBytes * 8, kIndexBytes);
    Remember(block, Reuse::LineOf(block));
    return best.error;
  }

 private:
  static constexpr size_t kWidth = kLanes<Eight>;
  static constexpr size_t kIndexBytes = 8 - Reuse::kEndBytes;
  static constexpr size_t kWindow = 512;
  /// What a match costs besides the bits of its distance.
  static constexpr float kMatchBits = 6;
  static constexpr float kBitsPerByte = 0.001F;

  struct Choice {
    uint64_t block = 0;
    float error = 0;
    float cost = kHuge;
    /// Of the match, or kHuge for none.
    float end_bits = kHuge;
    float index_bits = kHuge;
  };

  /// Eight recent blocks.
  struct Group {
    Rgb<Eight> mean;
    Rgb<Eight> way;
    /// Each pixel's share of `way`, less their mean.
    PerPixel<Eight> shares;
    Eight squares;
    Eight per_squares;
    Rgb<Eight> first;
    Eight number = Splat<Eight>(-1e9F);
  };

  /// In each lane, the block with the least estimate.
  struct Pick {
    Eight cost = Splat<Eight>(kHuge);
    Eight number{};

    void Offer(Eight other, Eight its_number) {
      number = other < cost ? its_number : number;
      cost = Min(other, cost);
    }
    Eight Ages(size_t count) const { return static_cast<float>(count) - number; }
  };

  struct Likely {
    Pick whole;
    Pick indices;
    Pick ends;
  };

  /// The further a match reaches, the more likely it is that a bundle's cut lies between.
  Eight MatchBits(Eight age) const {
    const Eight bytes = age * stride_;
    return ToFloats<Eight>(std::bit_cast<Mask<Eight>>(bytes)) * 0x1p-23F - 127 + kMatchBits +
           bytes * kBitsPerByte;
  }

  /// Estimates take the pixels to lie on the line that they have now.
  Likely FindLikely(const Reuse& reuse, const Line& line) const {
    std::array<float, 3> axis = Minus(line.last, line.first);
    const float length = std::sqrt(Dot(axis, axis));
    for (float& channel : axis) channel = length > 0 ? channel / length : 0.57F;
    std::array<float, 3> mean{};
    std::array<float, kPixels> along;
    for (size_t i = 0; i < kPixels; ++i) {
      const std::array<float, 3> pixel = reuse.Pixel(i);
      along[i] = Dot(pixel, axis);
      for (size_t c = 0; c < 3; ++c) mean[c] += pixel[c] / kPixels;
    }
    Likely likely;
    for (const Group& group :
         std::span(groups_).first(std::min(count_ / kWidth + 1, groups_.size()))) {
      std::array<Eight, 4> sums{};
      for (size_t i = 0; i < kPixels; ++i) sums[i % 4] += group.shares[i] * along[i];
      const Eight agreement = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      const Eight cost = MatchBits(static_cast<float>(count_) - group.number) * price_;
      const Eight gain = Max(agreement, Eight{});
      likely.indices.Offer(cost - gain * gain * group.per_squares, group.number);
      Eight whole = cost;
      Eight ends = cost;
      for (size_t c = 0; c < 3; ++c) {
        const Eight off = group.mean[c] - mean[c];
        whole += off * off * float{kPixels} +
                 group.way[c] * (group.way[c] * group.squares - agreement * (2 * axis[c]));
        const Eight first_off = group.first[c] - line.first[c];
        const Eight last_off = group.first[c] + group.way[c] - line.last[c];
        ends += first_off * first_off + last_off * last_off + first_off * last_off;
      }
      likely.whole.Offer(whole, group.number);
      if (Reuse::kMatchesEnds) likely.ends.Offer(ends, group.number);
    }
    return likely;
  }

  Candidates Recall(const Pick& pick) const {
    Candidates blocks{};
    for (size_t lane = 0; lane < kWidth; ++lane) {
      const uint64_t block =
          blocks_[static_cast<size_t>(std::max(pick.number[lane], 0.0F)) % kWindow];
      blocks.first[lane] = static_cast<int32_t>(block);
      blocks.second[lane] = static_cast<int32_t>(block >> 32);
    }
    return blocks;
  }

  void Consider(const Reuse& reuse, const Candidates& blocks, Eight end_bits, Eight index_bits,
                Choice& best) const {
    const Eight errors = reuse.ErrorOf(blocks);
    for (size_t lane = 0; lane < kWidth; ++lane) {
      if (errors[lane] >= best.cost) continue;
      const uint64_t block = blocks.Lane(lane);
      const float bits =
          (end_bits[lane] < kHuge ? end_bits[lane] : literals_.Of(block, Reuse::kEndBytes)) +
          (index_bits[lane] < kHuge ? index_bits[lane]
                                    : literals_.Of(block >> Reuse::kEndBytes * 8, kIndexBytes));
      const float cost = errors[lane] + bits * price_;
      if (cost < best.cost) best = {block, errors[lane], cost, end_bits[lane], index_bits[lane]};
    }
  }

  void Remember(uint64_t block, const Line& line) {
    Group& group = groups_[count_ % kWindow / kWidth];
    const size_t lane = count_ % kWidth;
    float middle = 0;
    for (const float share : line.shares) middle += share / kPixels;
    float squares = 0;
    for (size_t i = 0; i < kPixels; ++i) {
      group.shares[i][lane] = line.shares[i] - middle;
      squares += (line.shares[i] - middle) * (line.shares[i] - middle);
    }
    group.squares[lane] = squares;
    group.per_squares[lane] = 1 / (squares + 1e-3F);
    for (size_t c = 0; c < 3; ++c) {
      group.first[c][lane] = line.first[c];
      group.way[c][lane] = line.last[c] - line.first[c];
      group.mean[c][lane] = line.first[c] + (line.last[c] - line.first[c]) * middle;
    }
    group.number[lane] = static_cast<float>(count_);
    blocks_[count_++ % kWindow] = block;
  }

  float price_;
  float stride_;
  size_t count_ = 0;
  LiteralCosts literals_;
  std::array<uint64_t, kWindow> blocks_{};
  std::array<Group, kWindow / kWidth> groups_{};
};

}  // namespace databuild::texture::bc
