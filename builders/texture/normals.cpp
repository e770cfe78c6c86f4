#include "builders/texture/normals.h"

namespace databuild::texture {

bool LacksZ(const TextureFormat& format) {
  return format.encoding == Encoding::kBc5 || format.encoding == Encoding::kBc5Signed;
}

void RestoreZ(Image& normals) {
  for (size_t at = 0; at < normals.pixels.size(); at += 4) {
    uint8_t* pixel = normals.Row(0) + at;
    const int x = pixel[0] * 2 - 255;
    const int y = pixel[1] * 2 - 255;
    pixel[2] = static_cast<uint8_t>((std::sqrt(std::max(255 * 255 - x * x - y * y, 0)) + 256) / 2);
  }
}

}  // namespace databuild::texture
