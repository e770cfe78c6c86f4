#include <squish.h>

#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace {

int Flags(Encoding encoding, Quality quality) {
  const int fit = quality == Quality::kFast     ? squish::kColourRangeFit
                  : quality == Quality::kMedium ? squish::kColourClusterFit
                                                : squish::kColourIterativeClusterFit;
  if (encoding == Encoding::kBc1) return fit | squish::kDxt1;
  if (encoding == Encoding::kBc3) return fit | squish::kDxt5;
  return encoding == Encoding::kBc4 ? squish::kBc4 : squish::kBc5;
}

int Mask(ImageSize visible) {
  int mask = 0;
  for (uint32_t y = 0; y < visible.height; ++y) mask |= ((1 << visible.width) - 1) << y * 4;
  return mask;
}

}  // namespace

// Block by block, because libsquish's whole-image call starts OpenMP threads.
void CompressBc(const Strip& strip, const TextureFormat& format, Quality quality, char* out) {
  const int flags = Flags(format.encoding, quality);
  const auto* pixels = reinterpret_cast<const squish::u8*>(strip.pixels.data());
  for (const ImageSize visible : strip.visible) {
    squish::CompressMasked(pixels, Mask(visible), out, flags);
    pixels += 16 * 4;
    out += format.block_bytes();
  }
}

}  // namespace databuild::texture
