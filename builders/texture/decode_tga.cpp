#include "builders/texture/decode.h"
#include "builders/texture/orientation.h"

namespace databuild::texture {
namespace {

constexpr size_t kHeaderBytes = 18;
constexpr uint8_t kRunLengthType = 8;
constexpr uint8_t kRightToLeft = 0x10;
constexpr uint8_t kAlphaBits = 0x0F;
constexpr size_t kFooterBytes = 26;
constexpr ByteView kFooterMark{"TRUEVISION-XFILE.\0", 18};
constexpr size_t kExtensionBytes = 495;

// What the extension area's last byte says of each pixel's fourth.
enum class Attributes : uint8_t { kAbsent, kIgnorable, kRetained, kAlpha, kPremultiplied };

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

std::optional<Attributes> DeclaredAttributes(ByteView bytes) {
  if (bytes.size() < kHeaderBytes + kExtensionBytes + kFooterBytes ||
      !bytes.ends_with(kFooterMark)) {
    return std::nullopt;
  }
  const size_t footer = bytes.size() - kFooterBytes;
  const size_t area = LoadRaw<uint32_t>(bytes, footer);
  if (area < kHeaderBytes || area + kExtensionBytes > footer ||
      LoadRaw<uint16_t>(bytes, area) < kExtensionBytes) {
    return std::nullopt;
  }
  const auto attributes = LoadRaw<Attributes>(bytes, area + kExtensionBytes - 1);
  return attributes <= Attributes::kPremultiplied ? std::optional(attributes) : std::nullopt;
}

bool HoldsAlpha(const Image& image, std::optional<Attributes> attributes, bool has_alpha_bits) {
  // id Software's tools, and the many that follow them, store alpha and declare no bits for it.
  if (!attributes) return has_alpha_bits || AlphaVaries(image);
  // "Undefined, but to be retained" stands beside real alpha, and beside zeros.
  if (attributes == Attributes::kRetained) return image.pixels[3] != 0 || AlphaVaries(image);
  return attributes >= Attributes::kAlpha;
}

void DivideByAlpha(Image& image) {
  uint8_t* pixel = image.Row(0);
  for (uint64_t left = image.size.pixels(); left > 0; --left, pixel += 4) {
    const int alpha = pixel[3];
    if (alpha == 0) continue;
    for (int c = 0; c < 3; ++c) pixel[c] = std::min((pixel[c] * 255 + alpha / 2) / alpha, 255);
  }
}

}  // namespace

Result<Image> DecodeTga(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings) {
  if (!HoldsEveryPixel(bytes, size.pixels())) return CutOff("TGA");
  if (bytes[1] != 0 && LoadRaw<uint16_t>(bytes, 3) != 0) {
    return Corrupt("TGA", "a palette that does not start at index 0 is not supported");
  }
  DB_ASSIGN(Image image, DecodeWithStb(bytes, size, "TGA"));
  const auto descriptor = LoadRaw<uint8_t>(bytes, 17);
  const std::optional<Attributes> attributes = DeclaredAttributes(bytes);
  if (!HoldsAlpha(image, attributes, (descriptor & kAlphaBits) != 0)) {
    MakeOpaque(image, "TGA", warnings);
  }
  if (attributes == Attributes::kPremultiplied) DivideByAlpha(image);
  return Upright(std::move(image),
                 (descriptor & kRightToLeft) != 0 ? Orientation::kTopRight : Orientation::kTopLeft);
}

}  // namespace databuild::texture
