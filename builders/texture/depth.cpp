#include "builders/texture/depth.h"

#include <utility>

namespace databuild::texture {

bool IsDeepPng(ByteView head) {
  constexpr size_t kBitDepth = 24;
  return SniffImage(head) == ImageKind::kPng && head.size() > kBitDepth && head[kBitDepth] == 16;
}

void NarrowToBytes(Image& image) {
  if (!std::exchange(image.deep, false)) return;
  Bytes& pixels = image.pixels;
  for (size_t at = 0; at < pixels.size() / 2; ++at) pixels[at] = pixels[at * 2 + 1];
  pixels.resize(pixels.size() / 2);
  pixels.shrink_to_fit();
}

bool HasAlpha(const Image& image) {
  const uint64_t alpha = image.hdr    ? uint64_t{0xFFFF} << 48
                         : image.deep ? uint64_t{0xFF} << 56
                                      : 0xFF000000FF000000;
  const uint64_t opaque = image.hdr ? uint64_t{kHalfOne} << 48 : alpha;
  const ByteView pixels = image.pixels;
  for (size_t at = 0; at + 8 <= pixels.size(); at += 8) {
    if ((LoadRaw<uint64_t>(pixels, at) & alpha) != opaque) return true;
  }
  return pixels.size() % 8 != 0 && pixels.back() != '\xFF';
}

bool ExceedsBlockRange(const Image& image) {
  constexpr float kSlack = 1.0F / 256;
  for (size_t i = 0; image.hdr && i < image.size.pixels() * 4; ++i) {
    const float value = FromHalf(LoadRaw<uint16_t>(image.pixels, i * 2));
    if (value < -kSlack || (i % 4 == 3 && value > 1 + kSlack)) return true;
  }
  return false;
}

float FromStoredHalf(uint16_t half) {
  const int magnitude = half & ~kHalfSign;
  if (magnitude > kHalfInfinite) return NAN;
  return magnitude == kHalfInfinite ? FromHalf(half) * INFINITY : FromHalf(half);
}

uint16_t ToStoredHalf(float value) {
  if (std::isnan(value)) return 0;
  return std::abs(value) > kMaxHalf ? (ToHalf(value) & kHalfSign) | kHalfInfinite : ToHalf(value);
}

uint16_t HalfRange::Fit(float value) {
  if (std::isnan(value)) return 0;
  clamped_ |= std::abs(value) > kMaxHalf;
  return ToHalf(value);
}

void HalfRange::WarnIfClamped(std::vector<Diagnostic>& warnings) const {
  if (!clamped_) return;
  warnings.push_back(Warning(codes::kTextureRange,
                             "values above 65504, the largest half float, were clamped",
                             "lower the image's exposure"));
}

}  // namespace databuild::texture
