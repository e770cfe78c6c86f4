#include "builders/texture/decode.h"

namespace databuild::texture {
namespace {

constexpr size_t kHeaderBytes = 18;
constexpr uint8_t kRunLengthType = 8;
constexpr uint8_t kRightToLeft = 0x10;

bool HoldsEveryPixel(ByteView bytes, uint64_t pixels) {
  const auto byte = [&](size_t at) { return LoadRaw<uint8_t>(bytes, at); };
  const size_t pixel_bytes = (byte(16) + 7) / 8;
  const size_t palette_bytes = byte(1) * LoadRaw<uint16_t>(bytes, 5) * ((byte(7) + 7) / 8);
  size_t at = kHeaderBytes + byte(0) + palette_bytes;
  if ((byte(2) & kRunLengthType) == 0) return at + pixels * pixel_bytes <= bytes.size();
  while (pixels > 0 && at < bytes.size()) {
    const uint64_t count = std::min<uint64_t>((byte(at) & 0x7F) + 1, pixels);
    at += 1 + (byte(at) >= 0x80 ? 1 : count) * pixel_bytes;
    pixels -= count;
  }
  return pixels == 0 && at <= bytes.size();
}

void Mirror(Image& image) {
  for (uint32_t y = 0; y < image.size.height; ++y) {
    uint8_t* left = image.Row(y);
    for (uint8_t* right = left + image.row_bytes() - 4; left < right; left += 4, right -= 4) {
      std::swap_ranges(left, left + 4, right);
    }
  }
}

// Some writers declare no alpha bits and fill the fourth byte with zeros; others declare none and
// store real alpha. Only the first kind is invisible when read as alpha.
void IgnoreUnusedAlpha(Image& image) {
  for (size_t at = 3; at < image.pixels.size(); at += 4) {
    if (image.pixels[at] != 0) return;
  }
  for (size_t at = 3; at < image.pixels.size(); at += 4) image.pixels[at] = '\xFF';
}

}  // namespace

Result<Image> DecodeTga(ByteView bytes, ImageSize size) {
  if (!HoldsEveryPixel(bytes, size.pixels())) return CutOff("TGA");
  if (bytes[1] != 0 && LoadRaw<uint16_t>(bytes, 3) != 0) {
    return Corrupt("TGA", "a palette that does not start at index 0 is not supported");
  }
  DB_ASSIGN(Image image, DecodeWithStb(bytes, size, "TGA"));
  const auto descriptor = LoadRaw<uint8_t>(bytes, 17);
  if ((descriptor & kRightToLeft) != 0) Mirror(image);
  if ((descriptor & 0x0F) == 0) IgnoreUnusedAlpha(image);
  return image;
}

}  // namespace databuild::texture
