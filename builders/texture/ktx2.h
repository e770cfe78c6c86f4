#pragma once
#include <vector>

#include "builders/texture/format.h"

namespace databuild::texture {

/// A KTX 2.0 file of one 2D image, without supercompression. `levels` has the largest first.
Bytes WriteKtx2(const TextureFormat& format, ImageSize size, const std::vector<Bytes>& levels);

}  // namespace databuild::texture
