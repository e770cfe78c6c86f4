#pragma once
#include <optional>

#include "builders/texture/format.h"

namespace databuild::texture {

/// The start of a KTX 2.0 file without supercompression. The file is whole once the bytes of its
/// levels follow, the smallest first, each by layer and then face.
Bytes Ktx2Head(const TextureFormat& format, ImageSize size, Shape shape, size_t levels);

std::optional<TextureFormat> FormatOfVulkan(uint32_t number);

}  // namespace databuild::texture
