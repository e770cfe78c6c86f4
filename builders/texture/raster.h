// An image as PSD and TIFF hold one: a plane for each channel.
#pragma once
#include <vector>

#include "builders/texture/decoded.h"
#include "core/diagnostic.h"

namespace databuild::texture {

struct Raster {
  /// What the colour has been blended with, by its alpha.
  enum class Matte : uint8_t { kNone, kBlack, kWhite };

  ImageSize size;
  /// 1 or 2 for whole numbers, 4 for floats. Little-endian.
  size_t sample_bytes = 1;
  /// 1 for grey, 3 for RGB, or 4 for the light that CMYK's inks leave. A further plane is alpha.
  size_t colors = 3;
  Matte matte = Matte::kNone;
  std::vector<Bytes> planes;
};

/// Makes RGB of one plane of bytes. `palette` is 256 reds, then the greens, then the blues.
void ApplyPalette(Raster& raster, ByteView palette);

Decoded Interleave(const Raster& raster, std::vector<Diagnostic>& warnings);

}  // namespace databuild::texture
