// The module's entry point: see builders/model/scene_file.h.
#include <assimp/config.h>
#include <fmt/core.h>

#include <algorithm>
#include <assimp/DefaultLogger.hpp>
#include <assimp/Importer.hpp>
#include <assimp/NullLogger.hpp>
#include <cmath>
#include <mutex>

#include "builders/assimp/mend_source.h"
#include "builders/assimp/newer_assimp.h"
#include "builders/assimp/scene_takes.h"
#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/scene_file.h"
#include "core/platform/host.h"
#include "core/text.h"

namespace databuild::model {
namespace {

constexpr Loss kCameras = {"cameras are left out, and their nodes kept",
                           "export without cameras, or as glTF"};
constexpr Loss kLights = {"lights are left out, and their nodes kept",
                          "export without lights, or as glTF"};
constexpr Loss kUnread = {"a part of the file could not be read", "export the model again"};

// Classes of FBX object that Assimp passes over in silence.
constexpr std::pair<std::string_view, Loss> kUnreadClasses[] = {
    {"NurbsSurface", {"NURBS surfaces are left out", "convert them to polygons"}},
    {"NurbsCurve", {"NURBS curves are left out", "convert them to polygons, or leave them out"}},
    {"LodGroup",
     {"a LOD group becomes a plain node, which shows all its levels",
      "export the first level alone, and set model.lods"}},
    {"Constraint", {"constraints are left out", "bake the animation when exporting"}},
    {"VertexCacheDeformer", {"a geometry cache is left out", "animate by bones or blend shapes"}}};

// What it calls errors, though nothing that a loader would use is lost.
constexpr const char* kHarmless[] = {"setting default material", "additional binormal layer",
                                     "additional tangent layer", "LayerElementTexture"};

// Assimp logs an object that it cannot read, and goes on without it. It has one log for all
// threads.
thread_local std::vector<std::string> logged_errors;

class ErrorLog final : public Assimp::NullLogger {
 public:
  void OnError(const char* message) override { logged_errors.emplace_back(message); }
};

bool Holds(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

Diagnostic Damaged(std::string_view suffix, std::string_view reason) {
  return Error(codes::kModelInvalid,
               fmt::format("this {} file is damaged or cut off: {}",
                           suffix == "fbx" ? "FBX" : "Collada", Printable(Trim(reason))),
               "restore the whole file, or export the model again");
}

Status NoteLosses(Conversion& conversion, ByteView file) {
  for (const std::string& error : logged_errors) {
    if (std::ranges::any_of(kHarmless, [&](const char* piece) { return Holds(error, piece); }))
      continue;
    const bool is_bad_data = Holds(error, "FBX-Parser") || Holds(error, "ompress");
    if (is_bad_data && !Holds(error, "did not find required")) return Damaged("fbx", error);
    conversion.Drop(kUnread, error);
  }
  const aiScene& scene = conversion.scene;
  for (const aiCamera* camera : std::span(scene.mCameras, scene.mNumCameras))
    conversion.Drop(kCameras, TextOf(camera->mName));
  for (const aiLight* light : std::span(scene.mLights, scene.mNumLights))
    conversion.Drop(kLights, TextOf(light->mName));
  if (!conversion.is_fbx) return {};
  for (const auto& [name, loss] : kUnreadClasses) {
    Bytes binary = "S";
    AppendRaw(binary, static_cast<uint32_t>(name.size()));
    if (Holds(file,
              file.starts_with(kFbxMagic) ? binary.append(name) : fmt::format("\"{}\"", name)))
      conversion.Drop(loss, "");
  }
  return {};
}

Status CheckFinite(const Model& model) {
  bool finite = true;
  for (const char* path : {"nodes/*/translation/*", "nodes/*/rotation/*", "nodes/*/scale/*"}) {
    for (const Json* number : Select(model.root, path))
      finite &= std::isfinite(number->AsDouble().value_or(NAN));
  }
  for (const Accessor& accessor : model.accessors) finite &= accessor.IsFinite();
  if (finite) return {};
  return Invalid("a vertex, a transform or the file's unit is NaN or infinite");
}

Status ImportScene(const InputFile& file, Model& model) {
  static std::once_flag once;
  std::call_once(once, [] { Assimp::DefaultLogger::set(new ErrorLog); });
  logged_errors.clear();
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING, true);
  // A take that holds a node still must bring it back from where another take left it.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_OPTIMIZE_EMPTY_ANIMATION_CURVES, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  DB_ASSIGN(const Bytes bytes,
            file.suffix == "fbx" ? MendFbx(file.bytes) : MendCollada(file.bytes));
  const aiScene* scene =
      importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, file.suffix.c_str());
  if (scene == nullptr || scene->mRootNode == nullptr)
    return Damaged(file.suffix, importer.GetErrorString());
  if (file.suffix == "fbx" && IsNewerAssimp()) UndoNewerAssimp(bytes, const_cast<aiScene&>(*scene));

  model.root = Json::Object();
  model.root.Add("asset", Json::Object().Add("version", "2.0").Add("generator", "DataBuild"));
  model.root.Add("scene", 0);
  Append(model.root, "scenes", Json::Object().Add("nodes", Json::Array().Push(0)));
  Conversion conversion(*scene, file.suffix == "fbx", model);
  DB_TRY(NoteLosses(conversion, file.bytes));
  const NodeTree tree(conversion);
  if (tree.nodes().size() < 2) return Empty("the scene has no nodes");
  DB_ASSIGN(const MorphedNodes morphed, ConvertMeshes(conversion, tree));
  ConvertTakes(conversion, tree, morphed);
  conversion.WarnOfDropped();
  return CheckFinite(model);
}

}  // namespace

DATABUILD_EXPORT void DataBuildImportScene(const InputFile& file, Model& model, Status& outcome) {
  outcome = ImportScene(file, model);
}

}  // namespace databuild::model
