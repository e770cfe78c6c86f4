#pragma once
#include <vector>

#include "builders/texture/codecs.h"

namespace databuild::texture {

/// Each level's bytes in `format`. They are the same for any number of threads.
Result<std::vector<Bytes>> EncodeLevels(std::vector<Image> levels, const TextureFormat& format,
                                        Quality quality, uint32_t threads);

}  // namespace databuild::texture
