#pragma once
#include <vector>

#include "builders/texture/codecs.h"

namespace databuild::texture {

/// Appends the images in `format`, from the last to the first. The bytes are the same for
/// any number of threads.
Status AppendLevels(std::vector<Image> levels, const TextureFormat& format, Quality quality,
                    uint32_t threads, Bytes& out);

}  // namespace databuild::texture
