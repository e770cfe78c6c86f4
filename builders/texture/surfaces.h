#pragma once
#include <vector>

#include "builders/texture/image.h"

namespace databuild::texture {

inline constexpr uint32_t kCubeFaces = 6;

/// As KTX2 counts: `layers` is 0 unless it is an array, and `depth` unless it is a volume.
struct Shape {
  uint32_t faces = 1;
  uint32_t layers = 0;
  uint32_t depth = 0;

  uint64_t images(size_t level = 0) const {
    return uint64_t{faces} * std::max(layers, 1U) * std::max(depth >> level, 1U);
  }
};

inline ImageSize LevelSize(ImageSize top, size_t level) {
  return {std::max(top.width >> level, 1U), std::max(top.height >> level, 1U)};
}

/// The pictures of one texture, which have one size and one kind of pixel.
struct Surfaces {
  Shape shape;
  /// By layer and then face: an image, and any mips that its source has.
  std::vector<std::vector<Image>> chains;

  void Add(Image image) { chains.emplace_back().push_back(std::move(image)); }
  const Image& first() const { return chains[0][0]; }
};

}  // namespace databuild::texture
