#pragma once
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "builders/texture/image_size.h"
#include "core/bytes.h"

namespace databuild::texture {

/// Colour is converted to sRGB's, and data is left as it is stored.
enum class Meaning : uint8_t { kColor, kData };

/// RGBA with straight alpha, top row first: four bytes a pixel, four half floats when `hdr`, or
/// four 16-bit numbers when `deep`.
struct Image {
  ImageSize size;
  bool hdr = false;
  Bytes pixels;
  bool deep = false;

  /// A large one has room to grow by its mips. That takes no memory until it is used.
  /// Any has room for the byte that starts each row of a PNG.
  static Image Blank(ImageSize size, bool hdr = false, bool deep = false) {
    constexpr size_t kLarge = size_t{1} << 20;
    Image image{size, hdr, {}, deep};
    const size_t bytes = size.pixels() * image.pixel_bytes();
    image.pixels.reserve(bytes + (bytes < kLarge ? size.height + 1 : bytes / 8 * 3));
    image.pixels.resize(bytes);
    return image;
  }
  size_t pixel_bytes() const { return hdr || deep ? 8 : 4; }
  size_t row_bytes() const { return size.width * pixel_bytes(); }
  uint8_t* Row(uint32_t y) { return reinterpret_cast<uint8_t*>(pixels.data()) + y * row_bytes(); }
  const uint8_t* Row(uint32_t y) const {
    return reinterpret_cast<const uint8_t*>(pixels.data()) + y * row_bytes();
  }
};

inline constexpr float kMaxHalf = 65504;
inline constexpr uint16_t kHalfSign = 0x8000;
inline constexpr uint16_t kHalfOne = 0x3C00;
inline constexpr uint16_t kHalfInfinite = 0x7C00;

// An image's values are finite, so a half is a float with its exponent rebased by 2^112.
inline uint16_t ToHalf(float value) {
  const auto bits = std::bit_cast<uint32_t>(std::min(std::abs(value), kMaxHalf) * 0x1p-112F);
  return static_cast<uint16_t>((bits + 0x1000) >> 13 | (value < 0 ? kHalfSign : 0));
}

inline float FromHalf(uint16_t half) {
  const uint32_t sign = half & kHalfSign;
  return std::bit_cast<float>(sign << 16 | (half ^ sign) << 13) * 0x1p112F;
}

}  // namespace databuild::texture
