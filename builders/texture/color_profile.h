#pragma once
#include <vector>

#include "builders/texture/decoded.h"
#include "core/result.h"

namespace databuild::texture {

/// Makes the image RGB, and colour sRGB by its profile. One that cannot be used is a warning.
Status ConvertColors(Decoded& decoded, Meaning meaning, std::vector<Diagnostic>& warnings);

}  // namespace databuild::texture
