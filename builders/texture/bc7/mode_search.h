// Tries modes, partitions and rotations, and keeps whichever decodes closest to the pixels.
#pragma once
#include <algorithm>
#include <utility>

#include "builders/texture/bc7/line_fit.h"
#include "builders/texture/bc7/partition_ranking.h"

namespace databuild::texture::bc7 {

/// By mode, how many partitions to fit; for modes 4 and 5, how many rotations.
using Tries = std::array<int, 8>;

template <typename F>
class ModeSearch {
 public:
  ModeSearch(const Pixels<F, 4>& pixels, FitEffort effort, F error_to_beat)
      : pixels_(pixels), effort_(effort), least_error_(error_to_beat) {
    F alpha{};
    for (const Color<F, 4>& pixel : pixels) alpha += pixel[3];
    // Alpha shares the low bit, and a wholly opaque or clear block must stay so.
    alpha_low_bit_ = alpha == 255 * kPixels ? Splat<F>(1) : alpha == 0 ? F{} : Splat<F>(kAnyBit);
  }

  /// Modes 0 to 3 may only be tried if every block is opaque.
  void Run(const Tries& tries) {
    TryPartitions(pixels_, {6, 7}, tries);
    TryRotations(tries);
    Pixels<F, 3> colors;
    for (size_t i = 0; i < kPixels; ++i) colors[i] = {pixels_[i][0], pixels_[i][1], pixels_[i][2]};
    TryPartitions(colors, {1, 3, 0, 2}, tries);
  }

  F least_error() const { return least_error_; }
  /// Only in the lanes that beat their error.
  const Fields<F>& best() const { return best_; }

 private:
  static constexpr float kAnyBit = -1;

  template <size_t kChannels>
  void TryPartitions(const Pixels<F, kChannels>& pixels, std::initializer_list<int> modes,
                     const Tries& tries) {
    PartitionSpreads<F> spreads;
    int measured_subsets = 1;
    for (const int number : modes) {
      const Mode& mode = kModes[number];
      if (tries[number] == 0) continue;
      if (std::exchange(measured_subsets, mode.subsets) != mode.subsets) {
        spreads = MeasurePartitions(pixels, mode.subsets);
      }
      PartitionRanking<F> ranking(spreads, mode);
      for (int i = 0; i < tries[number]; ++i) TryPartition(pixels, number, ranking.Next());
    }
  }

  template <size_t kChannels>
  void TryPartition(const Pixels<F, kChannels>& pixels, int number, F partition) {
    const Mode& mode = kModes[number];
    const LineFormat format{mode.color_bits, mode.low_bit, mode.index_bits};
    const F low_bit = kChannels == 4 ? alpha_low_bit_ : Splat<F>(kAnyBit);
    Fields<F> block{.mode = Splat<F>(number), .partition = partition};
    F error{};
    for (int subset = 0; subset < mode.subsets; ++subset) {
      const PerPixel<F> members = Members(PartitionsInto(mode.subsets), partition, subset);
      const Line<F, kChannels> line = LineFitter(pixels, members, format, low_bit).Fit(effort_);
      error += line.error;
      if (!CanWin(error)) return;
      for (size_t end = 0; end < 2; ++end) {
        for (size_t c = 0; c < kChannels; ++c) {
          block.endpoints[subset][end][c] = line.endpoints[end][c];
        }
      }
      for (size_t i = 0; i < kPixels; ++i) block.color_indices[i] += line.indices[i];
    }
    Offer(block, error);
  }

  void TryRotations(const Tries& tries) {
    for (int rotation = 0; rotation < std::max(tries[4], tries[5]); ++rotation) {
      Pixels<F, 3> colors;
      Pixels<F, 1> alphas;
      for (size_t i = 0; i < kPixels; ++i) {
        Color<F, 4> pixel = pixels_[i];
        if (rotation > 0) std::swap(pixel[rotation - 1], pixel[3]);
        colors[i] = {pixel[0], pixel[1], pixel[2]};
        alphas[i] = {pixel[3]};
      }
      for (const auto& [number, wide_color] : {std::pair{5, false}, {4, false}, {4, true}}) {
        if (rotation < tries[number]) TryRotation(colors, alphas, number, rotation, wide_color);
      }
    }
  }

  void TryRotation(const Pixels<F, 3>& colors, const Pixels<F, 1>& alphas, int number, int rotation,
                   bool wide_color) {
    const Mode& mode = kModes[number];
    LineFormat color_format{mode.color_bits, mode.low_bit, mode.index_bits};
    LineFormat alpha_format{mode.alpha_bits, mode.low_bit, mode.second_index_bits};
    if (wide_color) std::swap(color_format.index_bits, alpha_format.index_bits);
    PerPixel<F> all;
    all.fill(Splat<F>(1));
    const Line<F, 3> color = LineFitter(colors, all, color_format, Splat<F>(kAnyBit)).Fit(effort_);
    if (!CanWin(color.error)) return;
    const Line<F, 1> alpha = LineFitter(alphas, all, alpha_format, Splat<F>(kAnyBit)).Fit(effort_);
    Fields<F> block{.mode = Splat<F>(number),
                    .rotation = Splat<F>(rotation),
                    .wide_color = Splat<F>(wide_color ? 1 : 0),
                    .color_indices = color.indices,
                    .alpha_indices = alpha.indices};
    for (size_t end = 0; end < 2; ++end) {
      const Color<F, 3>& rgb = color.endpoints[end];
      block.endpoints[0][end] = {rgb[0], rgb[1], rgb[2], alpha.endpoints[end][0]};
    }
    Offer(block, color.error + alpha.error);
  }

  static PerPixel<F> Members(std::span<const Partition> partitions, F partition, int subset) {
    Mask<F> bits{};
    for (size_t lane = 0; lane < kLanes<F>; ++lane) {
      bits[lane] = partitions[int(partition[lane])].members[subset];
    }
    PerPixel<F> members;
    for (size_t i = 0; i < kPixels; ++i) members[i] = __builtin_convertvector(bits >> i & 1, F);
    return members;
  }

  /// Errors only add up, so giving up when no lane can win changes no lane's result.
  bool CanWin(F error) const {
    const Mask<F> better = error < least_error_;
    int any = 0;
    for (size_t lane = 0; lane < kLanes<F>; ++lane) any |= better[lane];
    return any != 0;
  }

  void Offer(const Fields<F>& block, F error) {
    const Mask<F> better = error < least_error_;
    CopyWhere(better, error, least_error_);
    CopyWhere(better, block.mode, best_.mode);
    CopyWhere(better, block.partition, best_.partition);
    CopyWhere(better, block.rotation, best_.rotation);
    CopyWhere(better, block.wide_color, best_.wide_color);
    CopyWhere(better, block.endpoints, best_.endpoints);
    CopyWhere(better, block.color_indices, best_.color_indices);
    CopyWhere(better, block.alpha_indices, best_.alpha_indices);
  }

  const Pixels<F, 4>& pixels_;
  FitEffort effort_;
  F least_error_;
  F alpha_low_bit_;
  Fields<F> best_;
};

}  // namespace databuild::texture::bc7
