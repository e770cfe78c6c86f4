// The artist's nodes. Assimp spreads an FBX node's pivots over a chain of helpers, which is folded
// into one transform here: its own folding loses pivots, and moves children with their geometry.
#pragma once
#include <array>
#include <functional>
#include <optional>

#include "builders/assimp/conversion.h"

namespace databuild::model {

/// The factors of an FBX node's transform, in order, as Assimp names their helpers.
inline constexpr std::array<std::string_view, 11> kFactors = {
    "Translation",  "RotationOffset", "RotationPivot",        "PreRotation",
    "Rotation",     "PostRotation",   "RotationPivotInverse", "ScalingOffset",
    "ScalingPivot", "Scaling",        "ScalingPivotInverse"};
inline constexpr size_t kPostRotation = 5;

/// A name that Assimp gives a node or a channel.
struct NodeName {
  explicit NodeName(const aiString& name);

  std::string node;
  /// Empty unless it is a helper's.
  std::string helper;
  /// An index in kFactors.
  std::optional<size_t> factor;
};

struct SceneNode {
  const aiNode* source = nullptr;
  std::optional<size_t> parent;
  std::array<Matrix, kFactors.size()> factors;
  /// Moves the node's meshes, and not its children.
  Matrix geometric;
  /// A node of the model, between this one and its parent, that undoes the parent's uneven scale.
  std::optional<size_t> compensator;

  /// As it was saved, in the file's space.
  Matrix Rest() const;
};

/// A node's index here is its index in the model.
class NodeTree {
 public:
  explicit NodeTree(Conversion& conversion);

  const std::vector<SceneNode>& nodes() const { return nodes_; }
  /// What a bone or a channel of this name means. Only Collada's instances are several.
  std::vector<size_t> Named(const std::string& name) const;

  /// Maya's "segment scale compensate".
  bool CompensatesScale(size_t node) const;
  /// The node's pose, and its compensator's, by index and in the model's space. `local` gives any
  /// node's transform in the file's.
  std::map<size_t, Pose> PosesOf(size_t node, const std::function<Matrix(size_t)>& local) const;

 private:
  void WriteNodes();

  Conversion& conversion_;
  std::vector<SceneNode> nodes_;
  std::map<std::string, std::vector<size_t>> by_name_;
};

}  // namespace databuild::model
