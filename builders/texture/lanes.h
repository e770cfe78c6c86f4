// The encoders work on several blocks at once, one in each lane of a vector `F`. Lanes never mix,
// and only IEEE 754's exactly rounded +, -, * and / are used, so a block's result is the same at
// any vector width and on any processor.
#pragma once
#include <array>
#include <cstddef>

#include "builders/texture/block_bits.h"

namespace databuild::texture {

using FourLanes = float __attribute__((vector_size(16)));
using EightLanes = float __attribute__((vector_size(32)));

template <typename F>
inline constexpr size_t kLanes = sizeof(F) / sizeof(float);

/// Integer lanes, which is also what a comparison gives.
template <typename F>
using Mask = decltype(F{} < F{});

template <typename F, size_t kChannels>
using Color = std::array<F, kChannels>;
/// Whole numbers from 0 to 255.
template <typename F, size_t kChannels>
using Pixels = std::array<Color<F, kChannels>, kPixels>;
template <typename F>
using PerPixel = std::array<F, kPixels>;

inline constexpr float kHuge = 1e30F;

template <typename F>
F Splat(float value) {
  return value - F{};
}

template <typename F>
F Min(F a, F b) {
  return a < b ? a : b;
}

template <typename F>
F Max(F a, F b) {
  return a > b ? a : b;
}

template <typename F>
F Clamp(F value, float highest) {
  return Min(Max(value, F{}), Splat<F>(highest));
}

/// To the nearest whole number, for magnitudes below 2^22: the sum has no bits for a fraction.
template <typename F>
F Round(F value) {
  return value + 0x1.8p23F - 0x1.8p23F;
}

template <typename F>
F ToFloats(Mask<F> whole) {
  return __builtin_convertvector(whole, F);
}

template <typename F>
Mask<F> ToInts(F whole) {
  return __builtin_convertvector(whole, Mask<F>);
}

template <typename F, size_t kChannels>
F Dot(const Color<F, kChannels>& a, const Color<F, kChannels>& b) {
  F sum = a[0] * b[0];
  for (size_t c = 1; c < kChannels; ++c) sum += a[c] * b[c];
  return sum;
}

template <typename F, size_t kChannels>
Color<F, kChannels> Minus(Color<F, kChannels> a, const Color<F, kChannels>& b) {
  for (size_t c = 0; c < kChannels; ++c) a[c] -= b[c];
  return a;
}

/// Copies the lanes in `where`, of a vector or of nested arrays of them.
template <typename M, typename F>
void CopyWhere(const M& where, const F& from, F& to) {
  to = where ? from : to;
}

template <typename M, typename T, size_t kSize>
void CopyWhere(const M& where, const std::array<T, kSize>& from, std::array<T, kSize>& to) {
  for (size_t i = 0; i < kSize; ++i) CopyWhere(where, from[i], to[i]);
}

}  // namespace databuild::texture
