#pragma once
#include <vector>

#include "builders/texture/codecs.h"

namespace databuild::texture {

struct Effort {
  Quality quality = Quality::kMedium;
  /// The decibels that each image may lose to make its blocks smaller in a bundle.
  double rdo = 0;
};

/// Appends the images in `format`, from the last to the first. The bytes are the same for
/// any number of threads.
Status AppendLevels(std::vector<Image> levels, const TextureFormat& format, Effort effort,
                    uint32_t threads, Bytes& out);

}  // namespace databuild::texture
