// A texture's pixels as a screen can show them: a byte a channel, with straight alpha.
#pragma once
#include "builders/texture/containers/container.h"

namespace databuild::serve {

/// The same for a texture and its source, so that they can be compared.
struct TextureLook {
  /// The bytes are sRGB's, which HDR is clipped to. Otherwise they are the values as stored.
  bool srgb = true;
  /// Z is rebuilt where it is not stored.
  bool normal_map = false;
  /// What the colour is multiplied by.
  float gain = 1;
};

/// One level that a container has. It decodes no more than is asked for.
struct ShownLevel {
  const texture::Container& container;
  size_t level = 0;
  TextureLook look;

  ImageSize size() const { return texture::LevelSize(container.size, level); }
  size_t images() const { return container.shape.images(level); }
  /// `area` lies within the level.
  Result<texture::Image> Read(size_t image, texture::Area area) const;
  /// A whole image, scaled down until no side exceeds `side`.
  Result<texture::Image> ReadWithin(size_t image, uint32_t side) const;
};

}  // namespace databuild::serve
