// The input is a BMP file for the Texture builder, without its first two letters.
#include <cstdlib>

#include "tests/fuzz/image_harness.h"

namespace databuild::fuzz {
namespace {

constexpr uint32_t kOs2Header = 12;

// `extra` follows the basic header: masks or a palette.
Bytes Bmp(uint32_t header_bytes, uint16_t bits, uint32_t compression, ByteView extra,
          ByteView rows) {
  const Bytes header =
      header_bytes == kOs2Header
          ? Raw(header_bytes, uint16_t{3}, uint16_t{2}, uint16_t{1}, bits)
          : Raw(header_bytes, 3, 2, uint16_t{1}, bits, compression) + Bytes(20, '\0');
  const auto offset = static_cast<uint32_t>(14 + header.size() + extra.size());
  return (Raw(uint64_t{0}, offset) + header).append(extra).append(rows);
}

}  // namespace

bool Fuzz(ByteView bytes) {
  const Bytes file = Bytes("BM").append(bytes);
  Input header(file);
  header.Take(14);
  if (header.Number<uint32_t>() == kOs2Header) {
    const auto [width, height] = header.Number<std::array<uint16_t, 2>>();
    return !DecodeRows(file, width, height).empty();
  }
  const auto [width, height, planes_and_bits, compression] = header.Number<std::array<int, 4>>();
  const int64_t rows = std::abs(int64_t{height});
  // Two bytes of runs can rightly fill an image of any size.
  if ((compression == 1 || compression == 2) && width * rows > 1 << 16) return false;
  Bytes turned = file;
  if (turned.size() >= 26) StoreRaw(turned, 22, -static_cast<uint32_t>(height));
  return FuzzImage(file, turned, width, rows);
}

std::vector<Bytes> Seeds() {
  const ByteView rows = "abcdefghijklmnopqrstuvwx";
  const ByteView palette = "red green blue..";
  const Bytes masks = Raw(0xFF0000, 0xFF00, 0xFF, 0xFF000000);
  using Runs = std::array<uint8_t, 16>;
  return {Bmp(40, 1, 0, palette, rows),
          Bmp(40, 4, 0, palette, rows),
          Bmp(kOs2Header, 8, 0, palette, rows),
          Bmp(40, 24, 0, "", rows),
          Bmp(40, 32, 0, "", rows),
          Bmp(40, 16, 3, Raw(0xF800, 0x7E0, 0x1F), rows),
          Bmp(40, 32, 6, masks, rows),
          Bmp(108, 32, 3, masks + Bytes(52, '\0'), rows),
          Bmp(40, 8, 1, palette, Raw(Runs{0, 3, 0, 1, 2, 0, 0, 0, 0, 2, 1, 0, 2, 3, 0, 1})),
          Bmp(40, 4, 2, palette, Raw(Runs{3, 0x12, 0, 0, 0, 3, 0x12, 0x30, 0, 1}))};
}

}  // namespace databuild::fuzz
