#include "builders/assimp/newer_assimp.h"

#include <assimp/version.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "builders/assimp/node_tree.h"
#include "builders/model/scene_file.h"

namespace databuild::model {
namespace {

// It gives a bone the inverse of TransformLink, times the local transform of the mesh's parent.
// The file's Transform is the right matrix, and stands in TransformLink's place.
void RestoreBindMatrices(const aiNode& node, aiMesh& mesh) {
  const aiNode* parent = node.mParent;
  const auto is_own_helper = [&](const NodeName& name) {
    return !name.helper.empty() && name.node == TextOf(node.mName);
  };
  while (parent != nullptr && is_own_helper(NodeName(parent->mName))) parent = parent->mParent;
  const bool is_top = parent == nullptr || parent->mParent == nullptr;
  const Matrix above = is_top ? Matrix() : Matrix(parent->mTransformation);
  for (aiBone* bone : std::span(mesh.mBones, mesh.mNumBones))
    bone->mOffsetMatrix = above * Matrix(bone->mOffsetMatrix).Inverse();
}

// By name, where each channel first stands in the file, or else the shape that has its name.
using Places = std::map<std::string_view, size_t>;

// A binary file has NAME, 0, 1, CLASS after a length whose last byte is 0. Text has "CLASS::NAME".
Places PlacesOfChannels(ByteView file) {
  const bool is_binary = file.starts_with(kFbxMagic);
  Places places;
  for (const std::string kind : {"SubDeformer", "Geometry"}) {
    const std::string mark = is_binary ? std::string("\0\1", 2) + kind : '"' + kind + "::";
    for (size_t at = file.find(mark, 1); at != ByteView::npos; at = file.find(mark, at + 1)) {
      const size_t start = is_binary ? file.rfind('\0', at - 1) + 1 : at + mark.size();
      places.try_emplace(file.substr(start, (is_binary ? at : file.find('"', start)) - start), at);
    }
  }
  return places;
}

double ReachOf(const aiMesh& mesh, const aiAnimMesh& shape) {
  double reach = 0;
  for (unsigned i = 0; shape.HasPositions() && i < std::min(shape.mNumVertices, mesh.mNumVertices);
       ++i)
    reach += (shape.mVertices[i] - mesh.mVertices[i]).Length();
  return reach;
}

// It names a shape CHANNEL.GEOMETRY, and orders shapes by their addresses in memory. This puts
// channels in the file's order, each with its furthest shape last. Returns each one's new index.
std::vector<unsigned> RestoreShapes(const Places& places, aiMesh& mesh) {
  struct Channel {
    size_t place;
    std::string name;
    std::vector<aiAnimMesh*> shapes;
  };
  std::vector<Channel> channels;
  for (aiAnimMesh* shape : std::span(mesh.mAnimMeshes, mesh.mNumAnimMeshes)) {
    std::string name = TextOf(shape->mName);
    if (!places.contains(name)) name = name.substr(0, name.find('.'));
    shape->mName.Set(name);
    if (channels.empty() || channels.back().name != name || shape->mWeight == 1)
      channels.push_back({places.contains(name) ? places.at(name) : ByteView::npos, name});
    channels.back().shapes.push_back(shape);
  }
  std::vector<unsigned> order(channels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](unsigned i) {
    return std::tuple(channels[i].place, channels[i].name, ReachOf(mesh, *channels[i].shapes[0]));
  });
  std::vector<unsigned> new_index(channels.size());
  aiAnimMesh** next = mesh.mAnimMeshes;
  for (unsigned i = 0; i < order.size(); ++i) {
    std::vector<aiAnimMesh*>& shapes = channels[order[i]].shapes;
    std::ranges::sort(shapes, {}, [&](const aiAnimMesh* shape) { return ReachOf(mesh, *shape); });
    next = std::ranges::copy(shapes, next).out;
    new_index[order[i]] = i;
  }
  return new_index;
}

void Renumber(aiMeshMorphAnim& channel, const std::vector<unsigned>& new_index) {
  for (const aiMeshMorphKey& key : std::span(channel.mKeys, channel.mNumKeys)) {
    for (unsigned& shape : std::span(key.mValues, key.mNumValuesAndWeights)) {
      if (shape < new_index.size()) shape = new_index[shape];
    }
  }
}

}  // namespace

bool IsNewerAssimp() {
  return std::pair(aiGetVersionMajor(), aiGetVersionMinor()) >= std::pair(5U, 3U);
}

void UndoNewerAssimp(ByteView file, aiScene& scene) {
  const auto has_shapes = [](const aiMesh* mesh) { return mesh->mNumAnimMeshes > 0; };
  const Places places = std::ranges::any_of(std::span(scene.mMeshes, scene.mNumMeshes), has_shapes)
                            ? PlacesOfChannels(file)
                            : Places();
  std::map<unsigned, std::vector<unsigned>> by_mesh;
  std::map<std::string, const std::vector<unsigned>*> by_node;
  // In Assimp's own order, as a mesh has the matrices of the first node that uses it.
  for (std::vector<const aiNode*> stack = {scene.mRootNode}; !stack.empty();) {
    const aiNode& node = *stack.back();
    stack.pop_back();
    for (unsigned i = node.mNumChildren; i-- > 0;) stack.push_back(node.mChildren[i]);
    for (const unsigned part : std::span(node.mMeshes, node.mNumMeshes)) {
      if (part >= scene.mNumMeshes) continue;
      if (!by_mesh.contains(part)) {
        RestoreBindMatrices(node, *scene.mMeshes[part]);
        by_mesh[part] = RestoreShapes(places, *scene.mMeshes[part]);
      }
      by_node.try_emplace(TextOf(node.mName), &by_mesh[part]);
    }
  }
  for (const aiAnimation* take : std::span(scene.mAnimations, scene.mNumAnimations)) {
    for (aiMeshMorphAnim* channel :
         std::span(take->mMorphMeshChannels, take->mNumMorphMeshChannels)) {
      const std::string name = TextOf(channel->mName);
      const auto found = by_node.find(name.substr(0, name.rfind('*')));
      if (found != by_node.end()) Renumber(*channel, *found->second);
    }
  }
}

}  // namespace databuild::model
