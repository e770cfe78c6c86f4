#pragma once
#include <vector>

#include "builders/texture/format.h"

namespace databuild::texture {

/// The start of a KTX 2.0 file of one 2D image, without supercompression. `levels` has the largest
/// first. The file is whole once their bytes follow, the smallest first.
Bytes Ktx2Head(const TextureFormat& format, const std::vector<Image>& levels);

}  // namespace databuild::texture
