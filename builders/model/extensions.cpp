#include "builders/model/extensions.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/model/draco_meshes.h"
#include "builders/model/json_tree.h"
#include "builders/model/meshopt_views.h"

namespace databuild::model {
namespace {

// None of these depends on the order of vertices or on where data lies, but for the accessors of
// EXT_mesh_gpu_instancing, which the writer renumbers.
constexpr std::string_view kKnown[] = {"EXT_lights_image_based", "EXT_mesh_gpu_instancing",
                                       "EXT_texture_avif",       "EXT_texture_webp",
                                       "KHR_animation_pointer",  "KHR_lights_punctual",
                                       "KHR_mesh_quantization",  "KHR_node_hoverability",
                                       "KHR_node_selectability", "KHR_node_visibility",
                                       "KHR_texture_basisu",     "KHR_texture_transform",
                                       "KHR_xmp_json_ld",        "MSFT_lod",
                                       "MSFT_texture_dds"};

// Numbers under these keys count something else.
constexpr std::string_view kOtherIndexKeys[] = {"camera", "image", "material", "mesh",   "node",
                                                "nodes",  "skin",  "texCoord", "texture"};

bool IsKnown(std::string_view name) {
  return name.starts_with("KHR_materials_") || std::ranges::count(kKnown, name) > 0;
}

void FindUnknown(const Json& value, std::vector<const JsonMember*>& found) {
  for (const Json& item : value.items) FindUnknown(item, found);
  for (const JsonMember& member : value.members) {
    if (member.key == "extras") continue;
    if (member.key != "extensions") {
      FindUnknown(member.value, found);
      continue;
    }
    for (const JsonMember& extension : member.value.members) {
      if (IsKnown(extension.key)) {
        FindUnknown(extension.value, found);
      } else {
        found.push_back(&extension);
      }
    }
  }
}

std::vector<const JsonMember*> UnknownExtensions(const Json& value) {
  std::vector<const JsonMember*> found;
  FindUnknown(value, found);
  return found;
}

bool AddressesBuffer(const Json& value) {
  return (value["buffer"].is_number() && value["byteLength"].is_number()) ||
         std::ranges::any_of(value.items, AddressesBuffer) ||
         std::ranges::any_of(value.members, AddressesBuffer, &JsonMember::value);
}

void RemoveFromObjects(Json& value, std::string_view name) {
  for (Json& item : value.items) RemoveFromObjects(item, name);
  if (value["extensions"].Find(name) != nullptr) {
    Erase(value.At("extensions"), name);
    if (value["extensions"].members.empty()) Erase(value, "extensions");
  }
  for (JsonMember& member : value.members) {
    if (member.key != "extras") RemoveFromObjects(member.value, name);
  }
}

void CollectIndices(const Json& value, std::string_view key, std::set<size_t>& indices) {
  if (key.ends_with("Texture") && value["index"].is_number()) return;
  const std::optional<uint64_t> index = value.AsUint();
  if (index && std::ranges::count(kOtherIndexKeys, key) == 0) indices.insert(*index);
  for (const Json& item : value.items) CollectIndices(item, key, indices);
  for (const JsonMember& member : value.members) CollectIndices(member.value, member.key, indices);
}

}  // namespace

Status CheckRequiredExtensions(const Json& root) {
  for (const Json& name : root["extensionsRequired"].items) {
    if (IsKnown(name.text) || name.text == kDracoExtension || name.text == kMeshoptExtension)
      continue;
    return Error(codes::kModelExtension,
                 fmt::format("the model requires the extension '{}', which DataBuild does not read",
                             name.text),
                 "export it without that extension, or ship it as it is with a rule that sets "
                 "type = \"Raw\"",
                 name.at);
  }
  return {};
}

void DeclareExtension(Json& root, std::string_view list, const std::string& name) {
  if (std::ranges::count(root[list].items, name, &Json::text) == 0) Append(root, list, name);
}

void RemoveExtension(Json& root, std::string_view name) {
  RemoveFromObjects(root, name);
  for (const char* path : {"extensionsUsed", "extensionsRequired"}) {
    for (Json* list : Select(root, path))
      std::erase_if(list->items, [&](const Json& item) { return item.text == name; });
  }
}

std::vector<JobDiagnostic> DropBufferExtensions(Json& root) {
  std::map<std::string, Position> dropped;
  for (const JsonMember* extension : UnknownExtensions(root)) {
    if (AddressesBuffer(extension->value)) dropped.emplace(extension->key, extension->value.at);
  }
  std::vector<JobDiagnostic> warnings;
  for (const auto& entry : dropped) {
    const std::string& name = entry.first;
    RemoveExtension(root, name);
    warnings.push_back({Warning(
        codes::kModelExtensionDropped,
        fmt::format("the optional extension '{}' is left out: it points into a buffer", name),
        "export the model without it", entry.second)});
  }
  return warnings;
}

bool HasUnknownExtension(const Json& value) { return !UnknownExtensions(value).empty(); }

std::set<size_t> PossibleIndices(const Json& root) {
  std::set<size_t> indices;
  for (const JsonMember* extension : UnknownExtensions(root)) {
    CollectIndices(extension->value, "", indices);
  }
  return indices;
}

}  // namespace databuild::model
