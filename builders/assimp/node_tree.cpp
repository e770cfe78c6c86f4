#include "builders/assimp/node_tree.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

constexpr std::string_view kHelperMark = "_$AssimpFbx$_";
// FBX's InheritType. With 1, a node takes its parent's scale as a glTF node does.
constexpr int kScalesAlongOwnAxes = 0;
constexpr int kIgnoresParentScale = 2;

constexpr Loss kShear = {"the shear of a node is left out",
                         "freeze or apply its transform, and export again"};
constexpr Loss kOwnAxes = {
    "a node takes its parent's uneven scale along the parent's axes, not its own",
    "freeze or apply the parent's scale, and export again"};
constexpr Loss kSameName = {"nodes share a name, so bones and animation reach only one of them",
                            "give each node its own name"};

int InheritType(const SceneNode& node) {
  return MetadataOr(node.source->mMetaData, "InheritType", kScalesAlongOwnAxes);
}

bool IsUneven(const Vector& scale) {
  const auto [least, most] = std::minmax({std::abs(scale.x), std::abs(scale.y), std::abs(scale.z)});
  return most - least > 1e-4 * most;
}

std::set<std::string> UnevenInSomeTake(const aiScene& scene) {
  std::set<std::string> names;
  for (const aiAnimation* take : std::span(scene.mAnimations, scene.mNumAnimations)) {
    for (const aiNodeAnim* channel : std::span(take->mChannels, take->mNumChannels)) {
      for (const aiVectorKey& key : std::span(channel->mScalingKeys, channel->mNumScalingKeys)) {
        if (IsUneven(key.mValue)) names.insert(NodeName(channel->mNodeName).node);
      }
    }
  }
  return names;
}

}  // namespace

NodeName::NodeName(const aiString& name) : node(TextOf(name)) {
  const size_t mark = node.rfind(kHelperMark);
  if (mark == std::string::npos) return;
  helper = node.substr(mark + kHelperMark.size());
  node.resize(mark);
  const auto* found = std::ranges::find(kFactors, helper);
  if (found != kFactors.end()) factor = found - kFactors.begin();
}

Matrix SceneNode::Rest() const {
  Matrix product = source->mTransformation;
  for (const Matrix& factor : factors) product *= factor;
  return product;
}

NodeTree::NodeTree(Conversion& conversion) : conversion_(conversion) {
  for (std::vector<SceneNode> stack = {{conversion.scene.mRootNode}}; !stack.empty();) {
    SceneNode node = stack.back();
    stack.pop_back();
    const aiNode& source = *node.source;
    const NodeName name(source.mName);
    if (name.helper.empty()) {
      by_name_[name.node].push_back(nodes_.size());
      nodes_.push_back(node);
      node = {.parent = nodes_.size() - 1};
    } else if (name.factor) {
      node.factors[*name.factor] = source.mTransformation;
    } else if (!name.helper.ends_with("Inverse")) {
      node.geometric *= Matrix(source.mTransformation);
    }
    for (unsigned i = source.mNumChildren; i-- > 0;) {
      node.source = source.mChildren[i];
      stack.push_back(node);
    }
  }
  WriteNodes();
}

void NodeTree::WriteNodes() {
  const std::set<std::string> uneven = UnevenInSomeTake(conversion_.scene);
  std::vector<Json>& written = Member(conversion_.model.root, "nodes", Json::Array()).items;
  for (const SceneNode& node : nodes_)
    written.push_back(Json::Object().Add("name", TextOf(node.source->mName)));
  for (size_t i = 1; i < nodes_.size(); ++i) {
    SceneNode& node = nodes_[i];
    const SceneNode& parent = nodes_[*node.parent];
    const std::string name = TextOf(node.source->mName);
    const bool under_uneven =
        IsUneven(Pose::Of(parent.Rest()).scale) || uneven.contains(TextOf(parent.source->mName));
    if (under_uneven && CompensatesScale(i)) {
      node.compensator = written.size();
      written.push_back(Json::Object().Add("name", name + "_compensator"));
      Append(written.back(), "children", i);
    } else if (under_uneven && conversion_.is_fbx && InheritType(node) == kScalesAlongOwnAxes &&
               Pose::Of(node.Rest()).rotation != Rotation()) {
      conversion_.Drop(kOwnAxes, name);
    }
    for (const auto& [index, pose] : PosesOf(i, [&](size_t of) { return nodes_[of].Rest(); }))
      pose.WriteTo(written[index]);
    Append(written[*node.parent], "children", node.compensator.value_or(i));
  }
}

std::vector<size_t> NodeTree::Named(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return {};
  std::vector<size_t> nodes = found->second;
  if (nodes.size() > 1) std::erase(nodes, 0);
  if (nodes.size() == 1 || !conversion_.is_fbx) return nodes;
  conversion_.Drop(kSameName, name);
  // A mesh is often named for its bone.
  return {std::ranges::min(nodes, {}, [&](size_t i) { return nodes_[i].source->mNumMeshes; })};
}

bool NodeTree::CompensatesScale(size_t node) const {
  return nodes_[node].parent.value_or(0) != 0 && InheritType(nodes_[node]) == kIgnoresParentScale;
}

std::map<size_t, Pose> NodeTree::PosesOf(size_t node,
                                         const std::function<Matrix(size_t)>& local) const {
  const auto pose_of = [&](size_t of) { return Pose::Of(conversion_.Transform(local(of))); };
  Pose pose = pose_of(node);
  if (pose.sheared) conversion_.Drop(kShear, TextOf(nodes_[node].source->mName));
  if (!CompensatesScale(node)) return {{node, pose}};
  Vector undo = pose_of(*nodes_[node].parent).scale;
  for (unsigned i = 0; i < 3; ++i) undo[i] = undo[i] != 0 ? 1 / std::abs(undo[i]) : 1;
  if (const std::optional<size_t>& compensator = nodes_[node].compensator) {
    const Pose above{.translation = std::exchange(pose.translation, {}), .scale = undo};
    return {{node, pose}, {*compensator, above}};
  }
  pose.scale *= undo.x;
  return {{node, pose}};
}

}  // namespace databuild::model
