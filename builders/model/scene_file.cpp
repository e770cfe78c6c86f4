#include "builders/model/scene_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "builders/model/errors.h"
#include "builders/model/glb_writer.h"
#include "builders/model/gltf_reader.h"
#include "builders/model/images.h"
#include "builders/model/json_tree.h"
#include "builders/model/texture_uses.h"
#include "builders/model/uri.h"
#include "core/platform/module.h"
#include "core/text.h"

namespace databuild::model {
namespace {

using SceneImporter = void (*)(const InputFile& file, Model& model, Status& outcome);

constexpr size_t kFbxByteOrderOffset = 22;
// The oldest that Assimp reads.
constexpr uint32_t kFbx2011 = 7100;

Status CheckFbxHeader(ByteView bytes) {
  constexpr const char* kFix =
      "open it in its tool, or in Autodesk's FBX Converter, and save it as FBX 2011 or later";
  uint32_t version = 0;
  if (bytes.starts_with(kFbxMagic)) {
    if (bytes.size() < kFbxHeaderSize) return CutOff("the file ends inside the FBX header");
    if (bytes[kFbxByteOrderOffset] == 1)
      return Error(codes::kModelVersion, "this FBX is big-endian, which is not read", kFix);
    version = LoadRaw<uint32_t>(bytes, kFbxVersionOffset);
  } else if (const size_t at = bytes.find("FBXVersion:"); at != ByteView::npos) {
    const std::string_view rest = Trim(bytes.substr(bytes.find(':', at) + 1, 16));
    std::from_chars(rest.data(), rest.data() + rest.size(), version);
  }
  if (version == 0 || version >= kFbx2011) return {};
  return Error(codes::kModelVersion,
               fmt::format("this is FBX {}.{}, and only 7.1 and later are read", version / 1000,
                           version % 1000 / 100),
               kFix);
}

// Where an image may be, from the model's folder. The written path is often a folder of the
// artist's own, of which only the end came along into the project.
std::vector<std::string> PlacesOf(const Json& image) {
  const std::string path = UriToPath(image["uri"].text);
  std::vector<std::string_view> steps = Split(path, '/');
  const std::string file(steps.back());
  std::vector<std::string> places;
  const auto add = [&](const std::string& place) {
    if (!file.empty() && std::ranges::count(places, place) == 0) places.push_back(place);
  };
  if (!path.starts_with('/') && path.find(':') == std::string::npos) add(path);
  add(file);
  std::erase_if(steps, [](std::string_view step) {
    return step.empty() || step == "." || step == ".." || step.ends_with(':');
  });
  if (steps.size() < 2) return places;
  for (const char* above : {"", "../"})
    add(fmt::format("{}{}/{}", above, steps[steps.size() - 2], file));
  return places;
}

// Removes the items of a list that are not kept, and returns each other's new index.
std::map<size_t, size_t> KeepItems(Json& root, const char* list, const std::vector<bool>& kept) {
  std::map<size_t, size_t> moved;
  for (Json* items : Select(root, list)) {
    std::vector<Json> all = std::exchange(items->items, {});
    for (size_t i = 0; i < all.size(); ++i) {
      if (!kept[i]) continue;
      moved[i] = items->items.size();
      items->Push(std::move(all[i]));
    }
  }
  return moved;
}

template <typename Value>
void Renumber(std::map<size_t, Value>& by_image, const std::map<size_t, size_t>& moved) {
  for (auto& [image, value] : std::exchange(by_image, {}))
    by_image[moved.at(image)] = std::move(value);
}

void KeepImages(Model& model, const std::vector<bool>& found) {
  const std::map<size_t, size_t> images = KeepItems(model.root, "images", found);
  Renumber(model.part_guids, images);
  Renumber(model.kept_images, images);
  std::vector<bool> whole;
  for (Json* texture : Select(model.root, "textures/*")) {
    const auto image = images.find(IndexOf((*texture)["source"]));
    whole.push_back(image != images.end());
    if (whole.back()) texture->Set("source", image->second);
  }
  const std::map<size_t, size_t> textures = KeepItems(model.root, "textures", whole);
  for (const char* path :
       {"materials/*", "materials/*/pbrMetallicRoughness", "materials/*/extras"}) {
    for (Json* holder : Select(model.root, path)) {
      std::erase_if(holder->members, [&](const JsonMember& member) {
        return member.key.ends_with("Texture") &&
               !textures.contains(IndexOf(member.value["index"]));
      });
      for (Json* index : Select(*holder, "*/index")) *index = textures.at(IndexOf(*index));
    }
  }
}

// In these formats a map replaces its colour, where in glTF it multiplies it.
void WhitenMappedColors(Json& root) {
  for (Json* material : Select(root, "materials/*")) {
    if (material->Find("emissiveTexture") != nullptr)
      material->Set("emissiveFactor", Json::Array().Push(1).Push(1).Push(1));
    if ((*material)["pbrMetallicRoughness"]["baseColorTexture"].is_null()) continue;
    const std::vector<Json*> color = Select(*material, "pbrMetallicRoughness/baseColorFactor/*");
    for (size_t i = 0; i + 1 < color.size(); ++i) *color[i] = 1;
  }
}

}  // namespace

Result<SplitOutput> SplitSceneFile(const Job& job) {
  const InputFile& source = job.source();
  if (source.bytes.empty()) return Empty("the file is empty");
  if (source.suffix == "fbx") DB_TRY(CheckFbxHeader(source.bytes));
  DB_ASSIGN(void* const importer, LoadModuleFunction("assimp", "DataBuildImportScene"));
  Model model;
  Status outcome;
  reinterpret_cast<SceneImporter>(importer)(source, model, outcome);
  DB_TRY(outcome);

  SplitOutput output{.diagnostics = std::move(model.warnings)};
  const std::vector<ImageUses> images = UsesOfImages(model.root);
  for (size_t i = 0; i < images.size(); ++i) {
    for (const std::string& place : PlacesOf(model.root["images"].items[i])) {
      for (const std::string& use : images[i].uses) {
        Request request = ImageRequest(place, {}, IfMissing::kIgnore);
        request.role = use;
        if (std::ranges::count(output.requests, request) == 0) output.requests.push_back(request);
      }
    }
  }
  Job imported{.files = {{.suffix = std::string(kImportedSuffix)}}};
  DB_ASSIGN(imported.files[0].bytes, WriteGlb(std::move(model), Compression::kNone));
  DB_ASSIGN(SplitOutput embedded, SplitGltf(imported));
  output.parts = std::move(embedded.parts);
  output.parts.push_back(
      {"", "Model", imported.source().suffix, std::move(imported.files[0].bytes)});
  return output;
}

void LinkArtistImages(Model& model, const InputFile& source) {
  const std::vector<ImageUses> uses = UsesOfImages(model.root);
  std::vector<bool> found;
  for (Json* image : Select(model.root, "images/*")) {
    const std::vector<std::string> places = PlacesOf(*image);
    Guid guid;
    for (const std::string& place : places) {
      const InputLink* link =
          source.Find(LinkKind::kReference, place, *uses[found.size()].uses.begin());
      if (link != nullptr && guid.is_null()) guid = link->guid;
    }
    if (!guid.is_null()) SetImageGuid(*image, guid);
    found.push_back(!guid.is_null() || image->Find("uri") == nullptr);
    if (found.back()) continue;
    model.warnings.push_back(
        {Warning(codes::kModelDropped,
                 fmt::format("cannot find the image '{}', so its material does without it",
                             Printable(UriToPath((*image)["uri"].text))),
                 "put the image beside the model, or embed it when exporting")});
  }
  KeepImages(model, found);
  WhitenMappedColors(model.root);
}

}  // namespace databuild::model
