#include "builders/model/optimize.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <numeric>

#include "builders/model/extensions.h"
#include "builders/model/glb_writer.h"
#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

// meshoptimizer compares 16 streams at most, and one of them carries the result so far.
constexpr size_t kStreamsPerPass = 15;
// Overdraw may cost this much vertex cache efficiency. The library's recommended value.
constexpr float kOverdrawThreshold = 1.05F;

// One index buffer, as a range of its group's indices.
struct Draw {
  std::vector<Json*> primitives;
  size_t first = 0;
  size_t count = 0;
};

// Primitives that read the same vertices, by their `indices` accessor.
using Group = std::map<std::optional<uint64_t>, Draw>;

std::vector<Json*> AttributesOf(Json& primitive) {
  std::vector<Json*> attributes = Select(primitive, "attributes/*");
  for (Json* target : Select(primitive, "targets/*/*")) attributes.push_back(target);
  return attributes;
}

class GroupOptimizer {
 public:
  // Takes this group's `uses` away, and the data of each accessor that then has none.
  GroupOptimizer(Model& model, std::map<size_t, size_t>& uses, Group& group)
      : model_(model), group_(group) {
    for (const auto& [indices, draw] : group) {
      for (Json* primitive : draw.primitives) {
        for (const Json* attribute : AttributesOf(*primitive)) {
          --uses[IndexOf(*attribute)];
          streams_.try_emplace(IndexOf(*attribute));
        }
      }
    }
    for (auto& [index, stream] : streams_) {
      Accessor& accessor = model.accessors[index];
      if (uses[index] == 0) {
        stream = std::move(accessor);
      } else {
        stream = accessor;
      }
    }
    vertex_count_ = streams_.begin()->second.count();
    for (auto& [accessor, draw] : group) {
      std::vector<uint32_t> indices(accessor ? 0 : vertex_count_);
      std::iota(indices.begin(), indices.end(), 0);
      if (accessor) indices = model.accessors[*accessor].Indices();
      if (accessor && (uses[*accessor] -= draw.primitives.size()) == 0)
        Bytes().swap(model.accessors[*accessor].data);
      draw.first = indices_.size();
      draw.count = indices.size();
      if (indices_.empty()) {
        indices_ = std::move(indices);
      } else {
        indices_.insert(indices_.end(), indices.begin(), indices.end());
      }
    }
  }

  void Run(TriangleOrder order) {
    Weld();
    if (order == TriangleOrder::kOptimize) {
      for (const auto& [accessor, draw] : group_) ReorderTriangles(draw);
    }
    std::vector<uint32_t> remap(vertex_count_);
    const size_t used = meshopt_optimizeVertexFetchRemap(remap.data(), indices_.data(),
                                                         indices_.size(), vertex_count_);
    Remap(remap, used);
    Store();
  }

 private:
  void Weld() {
    std::vector<uint32_t> remap(vertex_count_);
    size_t distinct = 0;
    for (auto next = streams_.begin(); next != streams_.end();) {
      const std::vector<uint32_t> so_far = remap;
      std::vector<meshopt_Stream> pass = {{so_far.data(), sizeof(uint32_t), sizeof(uint32_t)}};
      for (; next != streams_.end() && pass.size() <= kStreamsPerPass; ++next) {
        const Accessor& stream = next->second;
        pass.push_back({stream.data.data(), stream.type.stride(), stream.type.stride()});
      }
      distinct = meshopt_generateVertexRemapMulti(remap.data(), indices_.data(), indices_.size(),
                                                  vertex_count_, pass.data(), pass.size());
    }
    Remap(remap, distinct);
  }

  void Remap(const std::vector<uint32_t>& remap, size_t new_count) {
    meshopt_remapIndexBuffer(indices_.data(), indices_.data(), indices_.size(), remap.data());
    for (auto& [accessor, stream] : streams_) {
      Bytes moved(new_count * stream.type.stride(), '\0');
      meshopt_remapVertexBuffer(moved.data(), stream.data.data(), vertex_count_,
                                stream.type.stride(), remap.data());
      stream.data.swap(moved);
    }
    vertex_count_ = new_count;
  }

  void ReorderTriangles(const Draw& draw) {
    for (const Json* primitive : draw.primitives) {
      if (IsBlended(model_, *primitive)) return;
    }
    // The library's work grows with the vertex count, so it sees only the range that is drawn.
    const std::span indices(&indices_[draw.first], draw.count);
    const uint32_t lowest = std::ranges::min(indices);
    const size_t vertices = std::ranges::max(indices) - lowest + 1;
    const Accessor& stream = streams_.at(IndexOf((*draw.primitives[0])["attributes"]["POSITION"]));
    std::vector<float> positions(vertices * 3);
    for (size_t i = 0; i < positions.size(); ++i) {
      positions[i] = static_cast<float>(stream.Value(lowest + i / 3, i % 3));
    }
    for (uint32_t& index : indices) index -= lowest;
    meshopt_optimizeVertexCache(indices.data(), indices.data(), indices.size(), vertices);
    meshopt_optimizeOverdraw(indices.data(), indices.data(), indices.size(), positions.data(),
                             vertices, 3 * sizeof(float), kOverdrawThreshold);
    for (uint32_t& index : indices) index += lowest;
  }

  void Store() {
    std::map<size_t, size_t> replacements;
    for (auto& [accessor, stream] : streams_)
      replacements[accessor] = model_.Add(std::move(stream));
    for (const auto& [accessor, draw] : group_) {
      const size_t indices = model_.Add(
          Accessor::OfIndices(std::span(&indices_[draw.first], draw.count),
                              accessor ? model_.accessors[*accessor].json : Json::Object()));
      for (Json* primitive : draw.primitives) {
        for (Json* attribute : AttributesOf(*primitive)) {
          *attribute = replacements.at(IndexOf(*attribute));
        }
        Member(*primitive, "indices") = indices;
      }
    }
  }

  Model& model_;
  Group& group_;
  /// By the accessor that each came from.
  std::map<size_t, Accessor> streams_;
  std::vector<uint32_t> indices_;
  size_t vertex_count_ = 0;
};

}  // namespace

void OptimizeMeshes(Model& model, TriangleOrder order) {
  std::map<std::set<size_t>, Group> groups;
  for (Json* mesh : Select(model.root, "meshes/*")) {
    // It may hold data for each vertex or triangle, in today's order.
    if (HasUnknownExtension(*mesh)) continue;
    for (Json* primitive : Select(*mesh, "primitives/*")) {
      if (!IsTriangleList(model, *primitive)) continue;
      std::set<size_t> accessors;
      for (const Json* attribute : AttributesOf(*primitive)) accessors.insert(IndexOf(*attribute));
      groups[accessors][(*primitive)["indices"].AsUint()].primitives.push_back(primitive);
    }
  }
  std::map<size_t, size_t> uses = CountAccessorUses(model);
  for (auto& [accessors, group] : groups) GroupOptimizer(model, uses, group).Run(order);
}

}  // namespace databuild::model
