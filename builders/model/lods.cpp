#include "builders/model/lods.h"

#include <fmt/core.h>
#include <meshoptimizer.h>

#include <algorithm>
#include <numeric>

#include "builders/model/extensions.h"
#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

// A level with this many times its share of triangles is made again, without its hard edges.
constexpr double kMostExcess = 1.25;

struct Simplified {
  std::vector<uint32_t> indices;
  /// In the mesh's units.
  double error = 0;
};

// Vertices that agree in `seams` count as one. The library keeps every other difference as an edge.
Simplified Simplify(const Model& model, const Json& primitive, std::vector<uint32_t> indices,
                    size_t wanted, std::initializer_list<const char*> seams, unsigned options) {
  const Accessor& source = model.accessors[IndexOf(primitive["attributes"]["POSITION"])];
  std::vector<meshopt_Stream> streams;
  for (const char* name : seams) {
    const Json* index = primitive["attributes"].Find(name);
    if (index == nullptr) continue;
    const Accessor& stream = model.accessors[IndexOf(*index)];
    streams.push_back({stream.data.data(), stream.type.stride(), stream.type.stride()});
  }
  std::vector<uint32_t> remap(source.count());
  std::vector<uint32_t> originals(meshopt_generateVertexRemapMulti(
      remap.data(), indices.data(), indices.size(), remap.size(), streams.data(), streams.size()));
  for (uint32_t& index : indices) {
    originals[remap[index]] = index;
    index = remap[index];
  }
  std::vector<float> positions;
  for (const uint32_t vertex : originals) {
    for (size_t axis = 0; axis < 3; ++axis)
      positions.push_back(static_cast<float>(source.Value(vertex, axis)));
  }
  constexpr size_t kStride = 3 * sizeof(float);
  Simplified level{std::vector<uint32_t>(indices.size())};
  std::vector<uint32_t>& kept = level.indices;
  float error = 0;
  kept.resize(meshopt_simplify(kept.data(), indices.data(), indices.size(), positions.data(),
                               originals.size(), kStride, wanted, 1, options, &error));
  // A primitive may not be empty.
  if (kept.empty()) {
    kept = indices;
    error = 0;
  }
  level.error = error * meshopt_simplifyScale(positions.data(), originals.size(), kStride);
  if (!IsBlended(model, primitive))
    meshopt_optimizeVertexCache(kept.data(), kept.data(), kept.size(), originals.size());
  for (uint32_t& index : kept) index = originals[index];
  return level;
}

class LodMaker {
 public:
  LodMaker(Model& model, std::span<const double> shares)
      : model_(model), shares_(shares), errors_(shares.size()), triangles_(shares.size()) {
    for (const char* path : {"animations/*/channels/*/target/node", "skins/*/joints/*"}) {
      for (const Json* node : Select(model.root, path)) named_nodes_.insert(IndexOf(*node));
    }
  }

  void Run(Settings& facts) {
    const size_t meshes = model_.root["meshes"].items.size();
    const size_t nodes = model_.root["nodes"].items.size();
    std::vector<std::vector<size_t>> users(meshes);
    // Levels that the artist made stay.
    const bool has_own = !Select(model_.root, "nodes/*/extensions/MSFT_lod").empty();
    for (size_t node = 0; node < nodes && !has_own; ++node) {
      const Json& json = Node(node);
      if (!json["mesh"].is_null() && json["extensions"]["EXT_mesh_gpu_instancing"].is_null())
        users[IndexOf(json["mesh"])].push_back(node);
    }
    for (size_t mesh = 0; mesh < meshes; ++mesh) {
      const Json source = model_.root["meshes"].items[mesh];
      // An animation's weights would reach only the first level.
      const bool is_kept = users[mesh].empty() || HasUnknownExtension(source) ||
                           !Select(source, "primitives/*/targets").empty();
      std::vector<size_t> levels;
      for (size_t level = 0; level < shares_.size(); ++level) {
        const Json made = is_kept ? source : MakeLevel(source, level);
        for (const Json& primitive : made["primitives"].items)
          triangles_[level] += TrianglesOf(model_, primitive);
        if (!is_kept) levels.push_back(Append(model_.root, "meshes", made));
      }
      if (is_kept) continue;
      for (const size_t node : users[mesh]) Attach(node, levels);
    }
    const std::vector<std::string> names = LodFactNames();
    for (size_t level = 0; level < shares_.size(); ++level) {
      facts.Set(names[2 * level], errors_[level]);
      facts.Set(names[2 * level + 1], triangles_[level]);
    }
  }

 private:
  Json& Node(size_t index) { return model_.root.At("nodes").items[index]; }

  static void NameLevel(Json& json, size_t level) {
    if (json["name"].is_string()) json.At("name").text += fmt::format("_LOD{}", level + 1);
  }

  Json MakeLevel(Json mesh, size_t level) {
    NameLevel(mesh, level);
    const double size = SizeOfMesh(model_, mesh);
    // Primitives that meet must go on meeting.
    const unsigned options = mesh["primitives"].items.size() > 1 ? meshopt_SimplifyLockBorder : 0;
    for (Json* primitive : Select(mesh, "primitives/*")) {
      if (!IsTriangleList(model_, *primitive)) continue;
      std::vector<uint32_t> indices(3 * TrianglesOf(model_, *primitive));
      std::iota(indices.begin(), indices.end(), 0);
      if (const Json* own = primitive->Find("indices"))
        indices = model_.accessors[IndexOf(*own)].Indices();
      const size_t wanted = 3 * std::max<size_t>(1, shares_[level] * indices.size() / 3);
      Simplified made = Simplify(model_, *primitive, indices, wanted,
                                 {"POSITION", "TEXCOORD_0", "COLOR_0", "NORMAL"}, options);
      if (made.indices.size() > kMostExcess * wanted) {
        Simplified softer = Simplify(model_, *primitive, indices, wanted,
                                     {"POSITION", "TEXCOORD_0", "COLOR_0"}, options);
        if (softer.indices.size() < made.indices.size()) made = std::move(softer);
      }
      if (size > 0) errors_[level] = std::max(errors_[level], made.error / size);
      primitive->Set("indices", model_.Add(Accessor::OfIndices(made.indices, Json::Object())));
    }
    return mesh;
  }

  // A level replaces its whole node, so a node that is more than a mesh hands it to a child.
  void Attach(size_t node, const std::vector<size_t>& meshes) {
    const auto has = [&](const char* key) { return Node(node).Find(key) != nullptr; };
    if (named_nodes_.contains(node) || has("children") || has("camera") || has("extensions")) {
      Json child = Json::Object();
      for (const char* key : {"mesh", "skin"}) {
        if (has(key)) child.Add(key, Node(node)[key]);
        Erase(Node(node), key);
      }
      const size_t index = Append(model_.root, "nodes", std::move(child));
      Append(Node(node), "children", index);
      node = index;
    }
    Json lod = Json::Object();
    for (size_t level = 0; level < meshes.size(); ++level) {
      Json copy = Node(node);
      copy.Set("mesh", meshes[level]);
      NameLevel(copy, level);
      Append(lod, "ids", Append(model_.root, "nodes", std::move(copy)));
    }
    Node(node).Add("extensions", Json::Object().Add("MSFT_lod", std::move(lod)));
    DeclareExtension(model_.root, "extensionsUsed", "MSFT_lod");
  }

  Model& model_;
  const std::span<const double> shares_;
  std::set<size_t> named_nodes_;
  /// By level.
  std::vector<double> errors_;
  std::vector<int64_t> triangles_;
};

}  // namespace

std::vector<std::string> LodFactNames() {
  std::vector<std::string> names;
  for (size_t level = 1; level <= kMostLods; ++level) {
    for (const char* fact : {"error", "triangles"})
      names.push_back(fmt::format("lod{}_{}", level, fact));
  }
  return names;
}

void AddLods(Model& model, std::span<const double> shares, Settings& facts) {
  if (!shares.empty()) LodMaker(model, shares).Run(facts);
}

}  // namespace databuild::model
