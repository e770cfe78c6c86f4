// Assimp 5.3 and later read an FBX's skins and blend shapes otherwise than 5.2, and worse. These
// give a scene as 5.2 does.
#pragma once
#include <assimp/scene.h>

#include "core/bytes.h"

namespace databuild::model {

/// If so, MendFbx must swap each cluster's two matrices, and UndoNewerAssimp follow the import.
bool IsNewerAssimp();
void UndoNewerAssimp(ByteView file, aiScene& scene);

}  // namespace databuild::model
