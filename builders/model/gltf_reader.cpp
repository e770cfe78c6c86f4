#include "builders/model/gltf_reader.h"

#include "builders/job_source.h"
#include "builders/model/draco_meshes.h"
#include "builders/model/extensions.h"
#include "builders/model/gltf_checks.h"
#include "builders/model/gltf_data.h"
#include "builders/model/images.h"
#include "builders/model/json_tree.h"
#include "builders/model/meshopt_views.h"

namespace databuild::model {
namespace {

Result<GltfFile> ParseAndCheck(const Job& job) {
  DB_ASSIGN(GltfFile file, ParseGltf(SourceBytes(job)));
  DB_TRY(CheckRequiredExtensions(file.root));
  DB_TRY(CheckDocument(file.root));
  return file;
}

void PinWhatExtensionsMayName(Model& model, const GltfData& data) {
  std::set<size_t> indices = PossibleIndices(model.root);
  model.pinned_accessors.insert(indices.begin(), indices.lower_bound(model.accessors.size()));
  // A view that an image owns is the image's alone, and leaves with it.
  for (const Json* view : Select(model.root, "images/*/bufferView")) indices.erase(IndexOf(*view));
  const std::vector<Json>& views = model.root["bufferViews"].items;
  for (size_t i = 0; i < views.size(); ++i) {
    if (data.view(i).empty() || (!indices.contains(i) && !HasUnknownExtension(views[i]))) continue;
    model.pinned_views[i] = {views[i], Bytes(data.view(i))};
  }
}

}  // namespace

Result<Model> ReadGltf(const Job& job) {
  DB_ASSIGN(GltfFile file, ParseAndCheck(job));
  DB_ASSIGN(const GltfData data, GltfData::Load(file, job));
  Model model{.root = std::move(file.root)};
  RemoveExtension(model.root, kMeshoptExtension);
  model.warnings = DropBufferExtensions(model.root);
  DB_ASSIGN(model.accessors, data.ReadAccessors(model.root));
  DB_TRY(DecodeDracoMeshes(model, data));
  DB_TRY(CheckPrimitives(model));
  PinWhatExtensionsMayName(model, data);
  DB_ASSIGN(EmbeddedImages embedded, ReadEmbeddedImages(model.root, data));
  LinkImages(model, std::move(embedded), job.source());
  for (const char* list : {"accessors", "bufferViews", "buffers"}) Erase(model.root, list);
  return model;
}

Result<SplitOutput> SplitGltf(const Job& job) {
  DB_ASSIGN(const GltfFile file, ParseAndCheck(job));
  DB_ASSIGN(const GltfData data, GltfData::Load(file, job));
  DB_ASSIGN(EmbeddedImages embedded, ReadEmbeddedImages(file.root, data));
  return SplitOutput{PartsOf(std::move(embedded))};
}

}  // namespace databuild::model
