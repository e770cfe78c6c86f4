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
  if (image.hdr) return false;
  const size_t step = image.pixel_bytes();
  for (size_t at = step - 1; at < image.pixels.size(); at += step) {
    if (image.pixels[at] != '\xFF') return true;
  }
  return false;
}

}  // namespace databuild::texture
