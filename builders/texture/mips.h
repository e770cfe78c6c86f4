#pragma once
#include <vector>

#include "builders/texture/texels.h"
#include "core/settings.h"

namespace databuild::texture {

/// `size`, scaled down in proportion until no side exceeds `max_side`; 0 means no limit.
ImageSize FitWithin(ImageSize size, uint32_t max_side);

/// How many of a texture's `levels` its settings keep.
size_t LevelsKept(const Settings& settings, size_t levels);

/// The image at `top`, and then with `mips` every level down to 1x1.
/// A first level of the image's own size keeps its bytes. The number of threads changes nothing.
std::vector<Image> MakeLevels(Image image, ImageSize top, Content content, bool mips,
                              uint32_t threads);

}  // namespace databuild::texture
