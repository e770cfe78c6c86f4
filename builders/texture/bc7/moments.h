// How a set of pixels is spread in colour space, and the line that lies closest to it.
#pragma once
#include "builders/texture/bc7/block.h"
#include "builders/texture/lanes.h"

namespace databuild::texture::bc7 {

/// Sums over a set of pixels. All stay below 2^24, so they are exact.
template <typename F, size_t kChannels>
struct Moments {
  F count{};
  Color<F, kChannels> sums{};
  /// For each pair of channels, the second no later than the first.
  std::array<F, kChannels*(kChannels + 1) / 2> products{};

  /// `member` is 1 or 0.
  void Add(const Color<F, kChannels>& pixel, F member) {
    count += member;
    for (size_t c = 0, pair = 0; c < kChannels; ++c) {
      const F value = pixel[c] * member;
      sums[c] += value;
      for (size_t d = 0; d <= c; ++d) products[pair++] += value * pixel[d];
    }
  }
  friend Moments operator+(const Moments& a, const Moments& b) {
    Moments both{a.count + b.count};
    for (size_t c = 0; c < kChannels; ++c) both.sums[c] = a.sums[c] + b.sums[c];
    for (size_t i = 0; i < a.products.size(); ++i) both.products[i] = a.products[i] + b.products[i];
    return both;
  }
};

template <typename F, size_t kChannels>
struct Spread {
  /// The direction of greatest variance, of no set length. Zero when all pixels are equal.
  Color<F, kChannels> axis;
  /// Squared distances from the mean, summed: in all, and along the axis.
  F total;
  F along;
};

/// By power iteration, from the channel that varies most.
template <int kIterations, typename F, size_t kChannels>
Spread<F, kChannels> SpreadOf(const Moments<F, kChannels>& moments) {
  std::array<Color<F, kChannels>, kChannels> covariance;
  F trace{};
  for (size_t c = 0, pair = 0; c < kChannels; ++c) {
    for (size_t d = 0; d <= c; ++d) {
      covariance[c][d] = covariance[d][c] =
          moments.products[pair++] * moments.count - moments.sums[c] * moments.sums[d];
    }
    trace += covariance[c][c];
  }
  Color<F, kChannels> next = covariance[0];
  F widest = covariance[0][0];
  for (size_t c = 1; c < kChannels; ++c) {
    CopyWhere(covariance[c][c] > widest, covariance[c], next);
    widest = Max(covariance[c][c], widest);
  }
  // Keeps the powers within a float's range.
  const F shrink = 1 / Max(trace, Splat<F>(1));
  Color<F, kChannels> axis;
  for (int i = 0; i < kIterations; ++i) {
    for (size_t c = 0; c < kChannels; ++c) axis[c] = next[c] * shrink;
    for (size_t c = 0; c < kChannels; ++c) next[c] = Dot(covariance[c], axis);
  }
  return {axis, trace / moments.count,
          Dot(axis, next) / Max(Dot(axis, axis) * moments.count, Splat<F>(1 / kHuge))};
}

}  // namespace databuild::texture::bc7
