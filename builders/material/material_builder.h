#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// `NAME.material.json` to the GUIDs of its textures and of its shared shader permutations.
std::unique_ptr<Builder> MakeMaterialBuilder();

}  // namespace databuild
