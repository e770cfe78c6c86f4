#pragma once
#include "builders/assimp/scene_meshes.h"

namespace databuild::model {

/// Adds each take as an animation.
void ConvertTakes(Conversion& conversion, const NodeTree& tree, const MorphedNodes& morphed);

}  // namespace databuild::model
