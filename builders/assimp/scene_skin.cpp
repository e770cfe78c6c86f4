#include "builders/assimp/scene_skin.h"

#include <algorithm>
#include <cmath>

#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

constexpr size_t kPerSet = 4;
constexpr size_t kMostInfluences = 8;

constexpr Loss kLightWeights = {"a vertex keeps only its 8 heaviest bones",
                                "limit the skin's influences to 8 or fewer"};
constexpr Loss kAbsentBone = {"the weights of a bone that is not in the file are left out",
                              "export the skeleton with the mesh"};

}  // namespace

uint16_t SceneSkin::JointOf(size_t bone, const Matrix& from_mesh) {
  const auto [place, is_new] = joints_.try_emplace(bone, joints_.size());
  if (!is_new) return place->second;
  joint_nodes_.Push(bone);
  const Matrix matrix = conversion_.Transform(from_mesh * tree_.nodes()[node_].geometric);
  for (unsigned column = 0; column < 4; ++column) {
    AppendFloats(inverse_binds_, {matrix[0][column], matrix[1][column], matrix[2][column]});
    inverse_binds_.push_back(column == 3 ? 1 : 0);
  }
  return place->second;
}

std::vector<SceneSkin::Influences> SceneSkin::ReadInfluences(const aiMesh& mesh) {
  std::vector<Influences> all(mesh.mNumVertices);
  for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
    const std::vector<size_t> nodes = tree_.Named(TextOf(bone->mName));
    if (nodes.empty()) {
      conversion_.Drop(kAbsentBone, TextOf(bone->mName));
      continue;
    }
    const uint16_t joint = JointOf(nodes.front(), bone->mOffsetMatrix);
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
      if (weight.mVertexId >= all.size() || !std::isnormal(weight.mWeight) || weight.mWeight < 0)
        continue;
      Influences& own = all[weight.mVertexId];
      const auto same = std::ranges::find(own, joint, &Influences::value_type::first);
      (same != own.end() ? *same : own.emplace_back(joint, 0)).second += weight.mWeight;
    }
  }
  for (Influences& own : all) {
    if (own.empty()) own.emplace_back(JointOf(node_, Matrix()), 1);
    std::ranges::stable_sort(own, std::greater(), &Influences::value_type::second);
    if (own.size() <= kMostInfluences) continue;
    own.resize(kMostInfluences);
    conversion_.Drop(kLightWeights, TextOf(tree_.nodes()[node_].source->mName));
  }
  return all;
}

void SceneSkin::AddAttributes(const aiMesh& mesh, std::span<const unsigned> vertices,
                              Json& attributes) {
  const std::vector<Influences> all = ReadInfluences(mesh);
  size_t most = 0;
  for (const Influences& own : all) most = std::max(most, own.size());
  for (size_t first = 0; first < most; first += kPerSet) {
    Accessor joints = Accessor::Of({.component = Component::kUint16, .rows = kPerSet});
    std::vector<float> weights;
    for (const unsigned vertex : vertices) {
      const Influences& own = all[vertex];
      double sum = 0;
      for (const auto& [joint, weight] : own) sum += weight;
      for (size_t i = first; i < first + kPerSet; ++i) {
        AppendRaw(joints.data, i < own.size() ? own[i].first : uint16_t{0});
        weights.push_back(i < own.size() ? static_cast<float>(own[i].second / sum) : 0);
      }
    }
    const std::string set = std::to_string(first / kPerSet);
    attributes.Add("JOINTS_" + set, conversion_.model.Add(std::move(joints)));
    attributes.Add("WEIGHTS_" + set, conversion_.model.Add(Accessor::OfFloats(weights, kPerSet)));
  }
}

size_t SceneSkin::Write() {
  Model& model = conversion_.model;
  Accessor matrices = Accessor::Of({.rows = 4, .columns = 4});
  for (const float value : inverse_binds_) AppendRaw(matrices.data, value);
  return Append(model.root, "skins",
                Json::Object()
                    .Add("joints", joint_nodes_)
                    .Add("inverseBindMatrices", model.Add(std::move(matrices))));
}

}  // namespace databuild::model
