#pragma once
#include "builders/texture/format.h"

namespace databuild::texture {

/// BC5 leaves a normal's Z to the shader, and other formats store it.
bool LacksZ(const TextureFormat& format);
/// From X and Y, in an image of bytes.
void RestoreZ(Image& normals);

}  // namespace databuild::texture
