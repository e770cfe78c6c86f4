#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// PNG, JPEG, TGA, BMP and Radiance HDR to KTX2. See docs/types/texture.md.
std::unique_ptr<Builder> MakeTextureBuilder();

}  // namespace databuild
