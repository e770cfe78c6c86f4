#include "builders/assimp/scene_materials.h"

#include <assimp/commonMetaData.h>

#include <algorithm>
#include <cmath>

#include "builders/model/extensions.h"
#include "builders/model/json_tree.h"
#include "builders/model/uri.h"

namespace databuild::model {
namespace {

struct MapSlot {
  aiTextureType type;
  std::string_view slot;
};

// The first map of a slot wins. Those that glTF lacks have an MTL's names, and go in the extras.
constexpr MapSlot kMapSlots[] = {{aiTextureType_BASE_COLOR, "baseColor"},
                                 {aiTextureType_DIFFUSE, "baseColor"},
                                 {aiTextureType_NORMAL_CAMERA, "normal"},
                                 {aiTextureType_NORMALS, "normal"},
                                 {aiTextureType_EMISSION_COLOR, "emissive"},
                                 {aiTextureType_EMISSIVE, "emissive"},
                                 {aiTextureType_AMBIENT_OCCLUSION, "occlusion"},
                                 {aiTextureType_OPACITY, "alpha"},
                                 {aiTextureType_METALNESS, "metallic"},
                                 {aiTextureType_DIFFUSE_ROUGHNESS, "roughness"},
                                 {aiTextureType_SHININESS, "shininess"},
                                 {aiTextureType_SPECULAR, "specular"},
                                 {aiTextureType_AMBIENT, "ambient"},
                                 {aiTextureType_LIGHTMAP, "ambient"},
                                 {aiTextureType_HEIGHT, "bump"},
                                 {aiTextureType_DISPLACEMENT, "displacement"},
                                 {aiTextureType_REFLECTION, "reflection"}};

constexpr int kRepeat = 10497;

constexpr Loss kLayers = {"only the first layer of a layered texture is kept",
                          "bake the layers into one image"};
constexpr Loss kTurnedMap = {"the rotation of a map is left out", "rotate the UVs instead"};
constexpr Loss kLooseMap = {"glTF has no slot for a map, so it is only in its material's extras",
                            "read it from there, or export the model as glTF, which packs maps"};

int WrapOf(aiTextureMapMode mode) {
  constexpr int kClamp = 33071;
  constexpr int kMirror = 33648;
  return mode == aiTextureMapMode_Wrap     ? kRepeat
         : mode == aiTextureMapMode_Mirror ? kMirror
                                           : kClamp;
}

// The first of these properties that the material has.
template <typename T>
T Property(const aiMaterial& material, std::initializer_list<const char*> keys, T value) {
  for (const char* key : keys) {
    if (material.Get(key, 0, 0, value) == aiReturn_SUCCESS) break;
  }
  return value;
}

double Share(double value) { return value > 0 ? std::min(value, 1.0) : 0; }

}  // namespace

SceneMaterials::Used SceneMaterials::Use(unsigned material) {
  const auto [place, is_new] = used_.try_emplace(material);
  if (!is_new) return place->second;
  const aiMaterial& source = *conversion_.scene.mMaterials[material];
  Json json = Factors(source);
  AddMaps(source, json, place->second);
  place->second.index = Append(conversion_.model.root, "materials", std::move(json));
  return place->second;
}

Json SceneMaterials::Factors(const aiMaterial& source) const {
  const aiColor3D base = Property(source,
                                  {"$clr.base", "$raw.Maya|baseColor", "$raw.3dsMax|main|basecolor",
                                   "$raw.3dsMax|Parameters|base_color", "$clr.diffuse"},
                                  aiColor3D(0.8F));
  float metallic = Property(source,
                            {"$mat.metallicFactor", "$raw.Maya|metalness",
                             "$raw.3dsMax|main|metalness", "$raw.3dsMax|Parameters|metalness"},
                            0.0F);
  const aiString tool =
      MetadataOr(conversion_.scene.mMetaData, AI_METADATA_SOURCE_GENERATOR, aiString());
  // Blender stores it there in an FBX.
  if (conversion_.is_fbx && TextOf(tool).starts_with("Blender"))
    metallic = Property(source, {"$mat.reflectivity"}, 0.0F);
  // The inverse of what Blender's exporter does.
  const float from_shininess = 1 - std::sqrt(Property(source, {"$mat.shininess"}, 0.0F)) / 10;
  float roughness = Property(source,
                             {"$raw.Maya|specularRoughness", "$raw.3dsMax|main|roughness",
                              "$raw.3dsMax|Parameters|roughness", "$mat.roughnessFactor"},
                             from_shininess);
  if (Property(source, {"$raw.3dsMax|main|useGlossiness"}, 0) == 1)
    roughness = 1 - Property(source, {"$raw.3dsMax|main|glossiness"}, roughness);
  // Exporters disagree on which end is clear, and nobody means a material to be wholly so.
  double opacity = Share(Property(source, {"$mat.opacity"}, 1.0F));
  if (opacity == 0) opacity = 1;

  Json material = Json::Object().Add("name", TextOf(source.GetName()));
  material.Add("pbrMetallicRoughness",
               Json::Object()
                   .Add("baseColorFactor",
                        FloatArray({Share(base.r), Share(base.g), Share(base.b), opacity}))
                   .Add("metallicFactor", FloatArray({Share(metallic)}).items[0])
                   .Add("roughnessFactor", FloatArray({Share(roughness)}).items[0]));
  const aiColor3D glow = Property(source, {"$clr.emissive"}, aiColor3D());
  if (!glow.IsBlack())
    material.Add("emissiveFactor", FloatArray({Share(glow.r), Share(glow.g), Share(glow.b)}));
  if (opacity < 1) material.Add("alphaMode", "BLEND");
  if (Property(source, {"$mat.twosided"}, 0) != 0) material.Add("doubleSided", true);
  return material;
}

void SceneMaterials::AddMaps(const aiMaterial& source, Json& material, Used& used) {
  std::map<std::string_view, uint64_t> filled;
  for (const auto& [type, slot] : kMapSlots) {
    Json info = filled.contains(slot) ? Json() : TextureInfo(source, type);
    if (info.is_null()) continue;
    const size_t texture = filled[slot] = IndexOf(info["index"]);
    if (slot == "alpha" && filled.contains("baseColor") && filled["baseColor"] == texture) {
      material.Set("alphaMode", "BLEND");
      continue;
    }
    used.uv_sets = std::max<unsigned>(used.uv_sets, IndexOf(info["texCoord"]) + 1);
    const std::string key = std::string(slot) + "Texture";
    if (slot == "baseColor") {
      material.At("pbrMetallicRoughness").Add(key, std::move(info));
    } else if (slot == "normal" || slot == "emissive" || slot == "occlusion") {
      material.Add(key, std::move(info));
    } else {
      Member(material, "extras", Json::Object()).Add(key, std::move(info));
      conversion_.Drop(kLooseMap, material["name"].text + "." + std::string(slot));
    }
  }
}

Json SceneMaterials::TextureInfo(const aiMaterial& source, aiTextureType type) {
  aiString path;
  unsigned uv_set = 0;
  std::array<aiTextureMapMode, 3> modes{};
  source.GetTexture(type, 0, &path, nullptr, &uv_set, nullptr, nullptr, modes.data());
  if (path.length == 0) return {};
  if (source.GetTextureCount(type) > 1) conversion_.Drop(kLayers, TextOf(source.GetName()));

  Json& root = conversion_.model.root;
  const size_t image = ImageOf(path);
  const int wrap_u = WrapOf(modes[0]);
  const int wrap_v = WrapOf(modes[1]);
  const auto [place, is_new] = textures_.try_emplace({image, wrap_u, wrap_v}, textures_.size());
  if (is_new) {
    Json texture = Json::Object().Add("source", image);
    if (wrap_u != kRepeat || wrap_v != kRepeat) {
      texture.Add("sampler", Append(root, "samplers",
                                    Json::Object().Add("wrapS", wrap_u).Add("wrapT", wrap_v)));
    }
    Append(root, "textures", std::move(texture));
  }
  Json info = Json::Object().Add("index", place->second);
  if (uv_set > 0 && uv_set < AI_MAX_NUMBER_OF_TEXTURECOORDS) info.Add("texCoord", uv_set);

  aiUVTransform moved;
  source.Get(AI_MATKEY_UVTRANSFORM(type, 0), moved);
  if (moved.mRotation != 0) conversion_.Drop(kTurnedMap, TextOf(source.GetName()));
  const aiVector2D offset = moved.mTranslation;
  const aiVector2D scale = moved.mScaling;
  if (offset == aiVector2D() && scale == aiVector2D(1, 1)) return info;
  DeclareExtension(root, "extensionsUsed", "KHR_texture_transform");
  // V runs upwards here, and downwards in glTF.
  const Json transform = Json::Object()
                             .Add("offset", FloatArray({offset.x, 1 - scale.y - offset.y}))
                             .Add("scale", FloatArray({scale.x, scale.y}));
  return info.Add("extensions", Json::Object().Add("KHR_texture_transform", transform));
}

size_t SceneMaterials::ImageOf(const aiString& path) {
  const aiTexture* embedded = conversion_.scene.GetEmbeddedTexture(path.C_Str());
  const auto [place, is_new] =
      images_.try_emplace({embedded, embedded != nullptr ? "" : TextOf(path)}, images_.size());
  if (!is_new) return place->second;
  Json image = Json::Object();
  if (embedded != nullptr) {
    const std::string file = TextOf(embedded->mFilename);
    image.Add("name", file.substr(file.find_last_of("/\\") + 1));
    // These formats embed only whole files, whose size Assimp gives as a width.
    conversion_.model.kept_images[place->second].assign(
        reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth);
  } else {
    image.Add("uri", PathToUri(TextOf(path)));
  }
  return Append(conversion_.model.root, "images", std::move(image));
}

}  // namespace databuild::model
