#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>

#include "builders/texture/image_size.h"
#include "core/bytes.h"

namespace databuild::texture {

/// RGBA with straight alpha, top row first: four bytes a pixel, four half floats when `hdr`, or
/// four 16-bit numbers when `deep`.
struct Image {
  ImageSize size;
  bool hdr = false;
  Bytes pixels;
  bool deep = false;

  static Image Blank(ImageSize size, bool hdr = false, bool deep = false) {
    return {size, hdr, Bytes(size.pixels() * (hdr || deep ? 8 : 4), '\0'), deep};
  }
  size_t pixel_bytes() const { return hdr || deep ? 8 : 4; }
  size_t row_bytes() const { return size.width * pixel_bytes(); }
  uint8_t* Row(uint32_t y) { return reinterpret_cast<uint8_t*>(pixels.data()) + y * row_bytes(); }
  const uint8_t* Row(uint32_t y) const {
    return reinterpret_cast<const uint8_t*>(pixels.data()) + y * row_bytes();
  }
};

inline constexpr float kMaxHalf = 65504;

// Light is finite and not negative, so a half is a float with its exponent rebased by 2^112.
inline uint16_t ToHalf(float light) {
  const auto bits = std::bit_cast<uint32_t>(std::min(light, kMaxHalf) * 0x1p-112F);
  return static_cast<uint16_t>((bits + 0x1000) >> 13);
}

inline float FromHalf(uint16_t half) {
  return std::bit_cast<float>(uint32_t{half} << 13) * 0x1p112F;
}

}  // namespace databuild::texture
