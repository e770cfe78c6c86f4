// Fits two endpoints, and an index for each pixel, to one subset of a block.
#pragma once
#include "builders/texture/bc7/moments.h"

namespace databuild::texture::bc7 {

struct LineFormat {
  int endpoint_bits;
  LowBit low_bit;
  int index_bits;
};

struct FitEffort {
  /// Rounds of choosing indices for the endpoints, and then endpoints for the indices.
  int rounds;
  /// Ends by measuring every choice of shared low bits, not only the nearest.
  bool tries_low_bits;
};

template <typename F, size_t kChannels>
struct Line {
  /// As stored.
  std::array<Color<F, kChannels>, 2> endpoints{};
  /// 0 outside the subset.
  PerPixel<F> indices{};
  /// The squared differences from what a decoder gives, summed.
  F error = Splat<F>(kHuge);
};

template <typename F, size_t kChannels>
class LineFitter {
 public:
  /// `members` are 1 or 0. Where `fixed_low_bit` is not negative, the low bits must have its value.
  LineFitter(const Pixels<F, kChannels>& pixels, const PerPixel<F>& members, LineFormat format,
             F fixed_low_bit)
      : pixels_(pixels),
        members_(members),
        low_bit_(format.low_bit),
        fixed_low_bit_(fixed_low_bit),
        last_level_(static_cast<float>((1 << format.endpoint_bits) - 1)),
        last_index_(static_cast<float>((1 << format.index_bits) - 1)),
        widening_(static_cast<float>(256 + (256 >> format.endpoint_bits)) / (last_level_ + 1)) {
    for (size_t i = 0; i < kPixels; ++i) moments_.Add(pixels[i], members[i]);
  }

  Line<F, kChannels> Fit(FitEffort effort) const {
    const int choices = !effort.tries_low_bits             ? 0
                        : low_bit_ == LowBit::kPerEndpoint ? 4
                        : low_bit_ == LowBit::kPerSubset   ? 2
                                                           : 0;
    Line<F, kChannels> best;
    Line<F, kChannels> line;
    Ends ideal = Extremes();
    for (int round = 0; round < effort.rounds + choices; ++round) {
      const int choice = round - effort.rounds;
      if (round > 0 && choice <= 0) Solve(choice < 0 ? line.indices : best.indices, ideal);
      line.endpoints = Quantize(ideal, choice < 0 ? NearestLowBits(ideal) : NthLowBits(choice));
      ChooseIndices(line);
      const Mask<F> better = line.error < best.error;
      CopyWhere(better, line.endpoints, best.endpoints);
      CopyWhere(better, line.indices, best.indices);
      best.error = Min(line.error, best.error);
    }
    return best;
  }

 private:
  using Ends = std::array<Color<F, kChannels>, 2>;
  using LowBits = std::array<F, 2>;

  /// The ends of the pixels' shadow on their main axis.
  Ends Extremes() const {
    const Color<F, kChannels> axis = SpreadOf<4>(moments_).axis;
    F low = Splat<F>(kHuge);
    F high = -low;
    for (size_t i = 0; i < kPixels; ++i) {
      const F position = Dot(pixels_[i], axis);
      const F outside = (1 - members_[i]) * kHuge;
      low = Min(position + outside, low);
      high = Max(position - outside, high);
    }
    Color<F, kChannels> mean;
    for (size_t c = 0; c < kChannels; ++c) mean[c] = moments_.sums[c] / moments_.count;
    const F middle = Dot(mean, axis);
    const F scale = 1 / Max(Dot(axis, axis), Splat<F>(1 / kHuge));
    Ends ends;
    for (size_t c = 0; c < kChannels; ++c) {
      ends[0][c] = mean[c] + axis[c] * (low - middle) * scale;
      ends[1][c] = mean[c] + axis[c] * (high - middle) * scale;
    }
    return ends;
  }

  /// The least-squares ends for these indices. They stay as they are where all indices are equal.
  void Solve(const PerPixel<F>& indices, Ends& ends) const {
    F sum{};
    F squares{};
    Color<F, kChannels> products{};
    for (size_t i = 0; i < kPixels; ++i) {
      const F weight = WeightOf(indices[i]);
      sum += weight;
      squares += weight * weight;
      for (size_t c = 0; c < kChannels; ++c) products[c] += weight * pixels_[i][c];
    }
    const F variance = squares * moments_.count - sum * sum;
    const F per_variance = 1 / Max(variance, Splat<F>(1));
    const F per_count = 1 / moments_.count;
    for (size_t c = 0; c < kChannels; ++c) {
      const F slope = (products[c] * moments_.count - sum * moments_.sums[c]) * per_variance;
      const F start = (moments_.sums[c] - slope * sum) * per_count;
      CopyWhere(variance > 0, start, ends[0][c]);
      CopyWhere(variance > 0, start + slope * 64, ends[1][c]);
    }
  }

  /// In 64ths. Rounding gives the specification's three tables.
  F WeightOf(F index) const { return Round(index * (64 / last_index_)); }

  /// A stored level as a byte: its high bits repeat below it. The offset makes Round a floor.
  F Widen(F level) const { return Round(level * widening_ - (0.5F - 0x1p-9F)); }

  F LevelOf(F value, F low_bit) const {
    const F level = value * (last_level_ / 255);
    if (low_bit_ == LowBit::kUnshared) return Round(Clamp(level, last_level_));
    return Round(Clamp(level - low_bit, last_level_ - 1) * 0.5F) * 2 + low_bit;
  }

  LowBits NthLowBits(int choice) const {
    return {Splat<F>(choice % 2), Splat<F>(choice == 1 || choice == 2 ? 1 : 0)};
  }

  LowBits NearestLowBits(const Ends& ends) const {
    LowBits gain{};
    if (low_bit_ == LowBit::kUnshared) return gain;
    for (size_t end = 0; end < 2; ++end) {
      for (const F value : ends[end]) {
        const F even = Widen(LevelOf(value, F{})) - value;
        const F odd = Widen(LevelOf(value, Splat<F>(1))) - value;
        gain[end] += even * even - odd * odd;
      }
    }
    if (low_bit_ == LowBit::kPerSubset) gain.fill(gain[0] + gain[1]);
    return {gain[0] > 0 ? Splat<F>(1) : F{}, gain[1] > 0 ? Splat<F>(1) : F{}};
  }

  Ends Quantize(Ends ends, const LowBits& low_bits) const {
    for (size_t end = 0; end < 2; ++end) {
      const F low_bit = fixed_low_bit_ < 0 ? low_bits[end] : fixed_low_bit_;
      for (F& value : ends[end]) value = LevelOf(value, low_bit);
    }
    return ends;
  }

  void ChooseIndices(Line<F, kChannels>& line) const {
    Color<F, kChannels> start;
    Color<F, kChannels> step;
    for (size_t c = 0; c < kChannels; ++c) {
      start[c] = Widen(line.endpoints[0][c]);
      step[c] = (Widen(line.endpoints[1][c]) - start[c]) * (1.0F / 64);
    }
    const F scale = last_index_ / 64 / Max(Dot(step, step), Splat<F>(0x1p-12F));
    F error{};
    for (size_t i = 0; i < kPixels; ++i) {
      Color<F, kChannels> miss = Minus(pixels_[i], start);
      const F index = Round(Clamp(Dot(miss, step) * scale, last_index_));
      const F weight = WeightOf(index);
      // The offset rounds halves up, as a decoder does.
      for (size_t c = 0; c < kChannels; ++c) miss[c] -= Round(step[c] * weight + 0x1p-7F);
      error += Dot(miss, miss) * members_[i];
      line.indices[i] = index * members_[i];
    }
    line.error = error;
  }

  const Pixels<F, kChannels>& pixels_;
  const PerPixel<F>& members_;
  LowBit low_bit_;
  F fixed_low_bit_;
  float last_level_;
  float last_index_;
  float widening_;
  Moments<F, kChannels> moments_;
};

}  // namespace databuild::texture::bc7
