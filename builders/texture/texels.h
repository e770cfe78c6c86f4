// Pixels, to and from the form in which they are filtered.
#pragma once
#include <array>
#include <span>

#include "builders/texture/image.h"

namespace databuild::texture {

/// What the channels mean, and so how they are averaged.
struct Content {
  enum class Color : uint8_t { kSrgb, kLinear, kNormals } color = Color::kSrgb;
  /// Alpha then weighs the colour. Otherwise it is a fourth channel.
  bool alpha_is_coverage = true;
};

/// Linear values, times any weight, and then alpha: a form that averages by plain sums.
using Texel = float __attribute__((vector_size(16)));

/// `row` starts at column `x`, and ends within the image.
void LoadRow(const Image& image, uint32_t y, Content content, std::span<Texel> row, uint32_t x = 0);
/// `row` is as wide as the image.
void StoreRow(std::span<const Texel> row, Content content, Image& image, uint32_t y);

/// An HDR image as bytes, without what lies outside 0 to 1.
Image ClipToBytes(const Image& image, bool srgb);

}  // namespace databuild::texture
