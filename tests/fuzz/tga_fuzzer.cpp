// The input is a TGA file for the Texture builder.
#include "tests/fuzz/image_harness.h"

namespace databuild::fuzz {
namespace {

constexpr size_t kDescriptor = 17;
constexpr char kTopFirst = 0x20;

Bytes Tga(uint8_t type, uint8_t bits, uint8_t descriptor, ByteView data, uint8_t palette_bits = 0) {
  const uint8_t has_palette = palette_bits != 0 ? 1 : 0;
  return (Raw(uint8_t{2}, has_palette, type, uint16_t{0}, static_cast<uint16_t>(has_palette * 2),
              palette_bits, uint32_t{0}, uint16_t{3}, uint16_t{2}, bits, descriptor) +
          "id")
      .append(data);
}

Bytes WithExtension(const Bytes& tga, char attributes) {
  return tga + Raw(uint16_t{495}) + Bytes(492, '\0') + attributes + Raw(uint64_t{tga.size()}) +
         "TRUEVISION-XFILE." + '\0';
}

}  // namespace

bool Fuzz(ByteView file) {
  // Every other kind of image has a letter or a mark here.
  if (file.size() > 1 && file[1] != 0 && file[1] != 1) return false;
  Input header(file);
  header.Take(12);
  const auto [width, height] = header.Number<std::array<uint16_t, 2>>();
  Bytes turned(file);
  if (turned.size() > kDescriptor) turned[kDescriptor] ^= kTopFirst;
  return FuzzImage(file, turned, width, height);
}

std::vector<Bytes> Seeds() {
  const ByteView pixels = "abcdefghijklmnopqrstuvwx";
  const Bytes indexed = "red.blue" + Raw(std::array<uint8_t, 6>{0, 1, 1, 0, 2, 1});
  return {Tga(1, 8, 8, indexed, 32),
          Tga(2, 16, 1, pixels),
          Tga(2, 24, 0x10, pixels),
          Tga(2, 32, 0, pixels),
          Tga(3, 8, kTopFirst, pixels),
          Tga(3, 16, 8, pixels),
          Tga(9, 8, 0, "RGBrgb\x85\x01", 24),
          Tga(10, 32, 8, "\x83RGBA\x01rgbaRGBA"),
          WithExtension(Tga(2, 32, 8, pixels), 0),
          WithExtension(Tga(2, 32, 8, pixels), 4)};
}

}  // namespace databuild::fuzz
