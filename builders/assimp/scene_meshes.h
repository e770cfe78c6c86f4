#pragma once
#include "builders/assimp/node_tree.h"
#include "core/result.h"

namespace databuild::model {

/// A node of the model whose mesh has morph targets.
struct MorphedNode {
  size_t node = 0;
  size_t targets = 0;
};

/// By the scene node that has the mesh.
using MorphedNodes = std::map<size_t, MorphedNode>;

/// Adds each node's meshes, with their materials, skins and blend shapes. Every corner is a vertex
/// of its own, to be welded.
Result<MorphedNodes> ConvertMeshes(Conversion& conversion, const NodeTree& tree);

}  // namespace databuild::model
