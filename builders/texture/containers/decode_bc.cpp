// By the S3TC and RGTC chapters of the Khronos Data Format Specification.
#include "builders/texture/bc6h/block.h"
#include "builders/texture/bc7/block.h"
#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace {

std::array<int, 4> From565(int color) {
  const int red = color >> 11;
  const int green = color >> 5 & 63;
  const int blue = color & 31;
  return {red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2, 255};
}

void DecodeColors(ByteView block, Encoding encoding, uint8_t* rgba) {
  const auto [first, second] = LoadRaw<std::array<uint16_t, 2>>(block, 0);
  const bool has_black =
      first <= second && encoding != Encoding::kBc2 && encoding != Encoding::kBc3;
  std::array palette = {From565(first), From565(second), From565(0), From565(0)};
  for (size_t c = 0; c < 3; ++c) {
    const int sum = palette[0][c] + palette[1][c];
    palette[2][c] = has_black ? sum / 2 : (sum + palette[0][c]) / 3;
    palette[3][c] = has_black ? 0 : (sum + palette[1][c]) / 3;
  }
  if (has_black && encoding == Encoding::kBc1Alpha) palette[3][3] = 0;
  const auto indices = LoadRaw<uint32_t>(block, 4);
  for (size_t i = 0; i < 16; ++i) std::ranges::copy(palette[indices >> i * 2 & 3], rgba + i * 4);
}

// Writes every fourth byte.
void DecodeChannel(ByteView block, bool is_signed, uint8_t* out) {
  const auto stored = [&](size_t at) {
    return is_signed ? int{LoadRaw<int8_t>(block, at)} : int{LoadRaw<uint8_t>(block, at)};
  };
  const auto end = [&](size_t at) {
    return is_signed ? ((std::max(stored(at), -127) + 127) * 255 + 127) / 254 : stored(at);
  };
  std::array palette = {end(0), end(1), 0, 0, 0, 0, 0, 255};
  const int steps = stored(0) > stored(1) ? 7 : 5;
  for (int i = 1; i < steps; ++i)
    palette[i + 1] = (palette[0] * (steps - i) + palette[1] * i + steps / 2) / steps;
  const uint64_t indices = LoadRaw<uint64_t>(block, 0) >> 16;
  for (size_t i = 0; i < 16; ++i) out[i * 4] = palette[indices >> i * 3 & 7];
}

void DecodeBcBlock(ByteView block, Encoding encoding, uint8_t* rgba) {
  using enum Encoding;
  if (encoding == kBc7) return bc7::Decode(block.data(), rgba);
  if (encoding == kBc6h || encoding == kBc6hSigned)
    return bc6h::Decode(block.data(), encoding == kBc6hSigned, rgba);
  if (encoding == kBc1 || encoding == kBc1Alpha) return DecodeColors(block, encoding, rgba);
  if (encoding == kBc2 || encoding == kBc3) {
    DecodeColors(block.substr(8), encoding, rgba);
    if (encoding == kBc3) return DecodeChannel(block, false, rgba + 3);
    const auto alphas = LoadRaw<uint64_t>(block, 0);
    for (size_t i = 0; i < 16; ++i) rgba[i * 4 + 3] = (alphas >> i * 4 & 15) * 17;
    return;
  }
  for (size_t i = 0; i < 16; ++i) std::ranges::copy(From565(0), rgba + i * 4);
  for (size_t c = 0; c < block.size() / 8; ++c)
    DecodeChannel(block.substr(c * 8), encoding == kBc4Signed || encoding == kBc5Signed, rgba + c);
}

}  // namespace

Image DecompressBc(ByteView blocks, const TextureFormat& format, ImageSize size) {
  Image image = Image::Blank(size, format.is_hdr());
  const size_t pixel = image.pixel_bytes();
  const size_t block_bytes = format.block_bytes();
  std::array<uint8_t, size_t{16} * 8> decoded{};
  for (uint32_t top = 0; top < size.height; top += 4) {
    for (uint32_t left = 0; left < size.width; left += 4, blocks.remove_prefix(block_bytes)) {
      DecodeBcBlock(blocks.substr(0, block_bytes), format.encoding, decoded.data());
      for (uint32_t y = 0; y < std::min(4U, size.height - top); ++y) {
        std::memcpy(image.Row(top + y) + left * pixel, &decoded[y * 4 * pixel],
                    std::min(4U, size.width - left) * pixel);
      }
    }
  }
  return image;
}

}  // namespace databuild::texture
