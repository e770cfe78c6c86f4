#include "builders/model/gltf_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/model/errors.h"
#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

constexpr std::string_view kLists[] = {"accessors",
                                       "animations",
                                       "animations/*/channels",
                                       "animations/*/samplers",
                                       "buffers",
                                       "bufferViews",
                                       "cameras",
                                       "images",
                                       "materials",
                                       "meshes",
                                       "meshes/*/primitives",
                                       "meshes/*/primitives/*/targets",
                                       "nodes",
                                       "samplers",
                                       "scenes",
                                       "skins",
                                       "textures"};

struct IndexRule {
  std::string_view path;
  std::string_view list;
};

constexpr IndexRule kIndexRules[] = {
    {"accessors/*/bufferView", "bufferViews"},
    {"accessors/*/sparse/indices/bufferView", "bufferViews"},
    {"accessors/*/sparse/values/bufferView", "bufferViews"},
    {"animations/*/channels/*/target/node", "nodes"},
    {"animations/*/samplers/*/input", "accessors"},
    {"animations/*/samplers/*/output", "accessors"},
    {"bufferViews/*/buffer", "buffers"},
    {"images/*/bufferView", "bufferViews"},
    {"materials/*/emissiveTexture/index", "textures"},
    {"materials/*/normalTexture/index", "textures"},
    {"materials/*/occlusionTexture/index", "textures"},
    {"materials/*/pbrMetallicRoughness/baseColorTexture/index", "textures"},
    {"materials/*/pbrMetallicRoughness/metallicRoughnessTexture/index", "textures"},
    {"meshes/*/primitives/*/attributes/*", "accessors"},
    {"meshes/*/primitives/*/indices", "accessors"},
    {"meshes/*/primitives/*/material", "materials"},
    {"meshes/*/primitives/*/targets/*/*", "accessors"},
    {"nodes/*/camera", "cameras"},
    {"nodes/*/children/*", "nodes"},
    {"nodes/*/extensions/EXT_mesh_gpu_instancing/attributes/*", "accessors"},
    {"nodes/*/mesh", "meshes"},
    {"nodes/*/skin", "skins"},
    {"scene", "scenes"},
    {"scenes/*/nodes/*", "nodes"},
    {"skins/*/inverseBindMatrices", "accessors"},
    {"skins/*/joints/*", "nodes"},
    {"skins/*/skeleton", "nodes"},
    {"textures/*/sampler", "samplers"},
    {"textures/*/source", "images"},
};

Status CheckIndices(const Json& root, std::string_view path, std::string_view list) {
  const size_t size = root[list].items.size();
  for (const Json* index : Select(root, path)) {
    if (index->AsUint().value_or(size) < size) continue;
    return Invalid(fmt::format("{} is {}, but '{}' has {} items", path,
                               index->is_number() ? index->text : index->KindName(), list, size),
                   index->at);
  }
  return {};
}

Status CheckLists(const Json& root) {
  for (const std::string_view path : kLists) {
    for (const Json* list : Select(root, path)) {
      if (list->is_array() && std::ranges::all_of(list->items, &Json::is_object)) continue;
      return Invalid(fmt::format("{} must be an array of objects", path), list->at);
    }
  }
  return {};
}

Status CheckHierarchy(const Json& root) {
  const std::vector<Json>& nodes = root["nodes"].items;
  std::vector<bool> is_child(nodes.size());
  for (const Json* child : Select(root, "nodes/*/children/*")) {
    if (is_child[IndexOf(*child)]) {
      return Invalid(fmt::format("node {} has two parents", child->text), child->at);
    }
    is_child[IndexOf(*child)] = true;
  }
  // With one parent at most, whatever no root reaches hangs from a cycle.
  std::vector<size_t> reached;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!is_child[node]) reached.push_back(node);
  }
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Json* child : Select(nodes[reached[i]], "children/*")) {
      reached.push_back(IndexOf(*child));
    }
  }
  if (reached.size() == nodes.size()) return {};
  return Invalid("a node is its own ancestor", root["nodes"].at);
}

Status CheckPrimitive(const Model& model, const Json& primitive) {
  const Json& attributes = primitive["attributes"];
  if (attributes.members.empty()) return Invalid("a primitive has no attributes", primitive.at);
  if (ModeOf(primitive) > kTriangleFan)
    return Invalid("a primitive's mode is unknown", primitive.at);
  const size_t vertices = model.accessors[IndexOf(attributes.members.front().value)].count();
  for (const char* path : {"attributes/*", "targets/*/*"}) {
    for (const Json* attribute : Select(primitive, path)) {
      const size_t count = model.accessors[IndexOf(*attribute)].count();
      if (count == vertices) continue;
      return Invalid(fmt::format("accessor {} has {} elements, but its primitive has {} vertices",
                                 attribute->text, count, vertices),
                     attribute->at);
    }
  }
  if (const Json* position = attributes.Find("POSITION")) {
    const ElementType& type = model.accessors[IndexOf(*position)].type;
    if (type.rows != 3 || type.columns != 1) return Invalid("POSITION must be VEC3", position->at);
  }
  const Json* indices = primitive.Find("indices");
  if (indices == nullptr) return {};
  const Accessor& accessor = model.accessors[IndexOf(*indices)];
  if (!accessor.type.is_index()) return Invalid("indices must be unsigned scalars", indices->at);
  const uint32_t highest = std::ranges::max(accessor.Indices());
  if (highest < vertices) return {};
  return Invalid(fmt::format("accessor {} holds the index {}, but its primitive has {} vertices",
                             indices->text, highest, vertices),
                 indices->at);
}

}  // namespace

Status CheckDocument(const Json& root) {
  DB_TRY(CheckLists(root));
  for (const IndexRule& rule : kIndexRules) DB_TRY(CheckIndices(root, rule.path, rule.list));
  for (const Json& animation : root["animations"].items) {
    DB_TRY(CheckIndices(animation, "channels/*/sampler", "samplers"));
  }
  DB_TRY(CheckHierarchy(root));
  for (const char* list : {"nodes", "meshes", "materials", "animations", "cameras", "images"}) {
    if (!root[list].items.empty()) return {};
  }
  return Empty("the model has no nodes, meshes or materials");
}

Status CheckPrimitives(const Model& model) {
  for (const Json* primitive : Select(model.root, "meshes/*/primitives/*")) {
    DB_TRY(CheckPrimitive(model, *primitive));
  }
  return {};
}

}  // namespace databuild::model
