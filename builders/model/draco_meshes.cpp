#include "builders/model/draco_meshes.h"

#include "builders/model/errors.h"
#include "builders/model/extensions.h"
#include "builders/model/json_tree.h"
#include "core/platform/module.h"

namespace databuild::model {
namespace {

using DracoDecoder = void (*)(ByteView bytes, DracoMesh& mesh, Status& outcome);

Status DecodePrimitive(Model& model, const GltfData& data, const Json& draco, Json& primitive) {
  const size_t views = model.root["bufferViews"].items.size();
  if (draco["bufferView"].AsUint().value_or(views) >= views)
    return Invalid("a Draco mesh has no buffer view", draco.at);
  DracoMesh mesh;
  bool has_plain_copy = true;
  for (const JsonMember& attribute : draco["attributes"].members) {
    const Json* index = primitive["attributes"].Find(attribute.key);
    if (index == nullptr) return Invalid("a Draco mesh's attribute has no accessor", attribute.at);
    const Accessor& declared = model.accessors[IndexOf(*index)];
    has_plain_copy &= !declared.json["bufferView"].is_null();
    mesh.attributes.emplace_back(IndexOf(attribute.value), Accessor{declared.json, declared.type});
  }
  // That copy has lost nothing.
  if (has_plain_copy) return {};
  DB_ASSIGN(void* const decode, LoadModuleFunction("draco", "DataBuildDecodeDraco"));
  Status outcome;
  reinterpret_cast<DracoDecoder>(decode)(data.view(IndexOf(draco["bufferView"])), mesh, outcome);
  if (!outcome.ok()) return Invalid(outcome.error().cause, draco.at);
  for (size_t i = 0; i < mesh.attributes.size(); ++i) {
    primitive.At("attributes")
        .Set(draco["attributes"].members[i].key, model.Add(std::move(mesh.attributes[i].second)));
  }
  primitive.Set("indices", model.Add(Accessor::OfIndices(mesh.indices, Json::Object())));
  Erase(primitive, "mode");
  return {};
}

}  // namespace

Status DecodeDracoMeshes(Model& model, const GltfData& data) {
  for (Json* primitive : Select(model.root, "meshes/*/primitives/*")) {
    const Json draco = (*primitive)["extensions"][kDracoExtension];
    if (!draco.is_null()) DB_TRY(DecodePrimitive(model, data, draco, *primitive));
  }
  RemoveExtension(model.root, kDracoExtension);
  return {};
}

}  // namespace databuild::model
