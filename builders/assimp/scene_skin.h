#pragma once
#include "builders/assimp/node_tree.h"

namespace databuild::model {

/// The one skin of all the meshes of a node.
class SceneSkin {
 public:
  SceneSkin(Conversion& conversion, const NodeTree& tree, size_t node)
      : conversion_(conversion), tree_(tree), node_(node) {}

  /// Adds the joints and weights of those vertices of a mesh. One that no bone holds follows the
  /// mesh's node.
  void AddAttributes(const aiMesh& mesh, std::span<const unsigned> vertices, Json& attributes);
  /// Returns the skin's index.
  size_t Write();

 private:
  /// Joints and their weights.
  using Influences = std::vector<std::pair<uint16_t, double>>;

  std::vector<Influences> ReadInfluences(const aiMesh& mesh);
  uint16_t JointOf(size_t bone, const Matrix& from_mesh);

  Conversion& conversion_;
  const NodeTree& tree_;
  const size_t node_;
  /// By node.
  std::map<size_t, uint16_t> joints_;
  Json joint_nodes_ = Json::Array();
  std::vector<float> inverse_binds_;
};

}  // namespace databuild::model
