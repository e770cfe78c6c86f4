#pragma once
#include <optional>

#include "builders/texture/surfaces.h"
#include "builders/texture/texels.h"

namespace databuild::texture {

/// The faces of a strip, a cross or a panorama, which its proportions tell apart. Nullopt when it
/// is none of them.
std::optional<Surfaces> CubeOf(const Image& image, Content content, uint32_t threads);

}  // namespace databuild::texture
