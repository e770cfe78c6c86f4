#include "builders/model/texture_uses.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "builders/image_uses.h"
#include "builders/model/json_tree.h"
#include "builders/model/wavefront_text.h"

namespace databuild::model {
namespace {

constexpr std::string_view kDataSlots[] = {
    "anisotropy", "clearcoat", "clearcoatRoughness", "diffuseTransmission", "iridescence",
    "iridescenceThickness", "metallicRoughness", "occlusion", "specular", "sheenRoughness",
    "thickness", "transmission",
    // An MTL's, in a material's extras.
    "alpha", "bump", "displacement", "metallic", "roughness", "sheen", "shininess"};
constexpr std::string_view kColorSlots[] = {"ambient", "decal", "emissive", "reflection",
                                            "specularGlossiness"};
constexpr std::array kSourcePaths = {"source", "extensions/*/source"};

bool IsBaseSlot(std::string_view slot) { return slot == "baseColor" || slot == "diffuse"; }

std::string_view UseOfSlot(std::string_view slot) {
  if (slot == "normal" || slot.ends_with("Normal")) return kNormalUse;
  if (std::ranges::count(kDataSlots, slot) > 0) return kDataUse;
  return slot.ends_with("Color") || std::ranges::count(kColorSlots, slot) > 0 ? kColorUse : "";
}

std::string UseOfBase(const Json& material) {
  const std::string& mode = material["alphaMode"].text;
  if (mode == "BLEND") return std::string(kBlendUse);
  const std::vector<Json>& factor = material["pbrMetallicRoughness"]["baseColorFactor"].items;
  const double least = std::ceil(255 * material["alphaCutoff"].AsDouble().value_or(0.5) /
                                 (factor.size() == 4 ? factor[3].AsDouble().value_or(1) : 1));
  return mode == "MASK" && least >= 1 && least <= 255
             ? fmt::format("{}{}", kCutoutUse, static_cast<int>(least))
             : std::string(kColorUse);
}

void FindSlots(const Json& value, size_t textures, std::vector<TextureUse>& found) {
  constexpr std::string_view kEnding = "Texture";
  for (const JsonMember& member : value.members) {
    const uint64_t texture = member.value["index"].AsUint().value_or(textures);
    if (member.key.ends_with(kEnding) && texture < textures) {
      const std::string slot = member.key.substr(0, member.key.size() - kEnding.size());
      found.push_back({slot, std::string(UseOfSlot(slot)), &member.value, texture});
    }
    FindSlots(member.value, textures, found);
  }
}

struct MtlMaterial {
  /// Slots, and where their names stand.
  std::vector<std::pair<std::string_view, size_t>> maps;
  std::optional<double> dissolve;
  double transparency = 0;

  bool Has(std::string_view slot) const {
    return std::ranges::any_of(maps, [&](const auto& map) { return map.first == slot; });
  }
  // As ObjMaterials converts it.
  std::string_view UseOf(std::string_view slot) const {
    if (slot == "bump" && !Has("normal")) return kNormalUse;
    if (!IsBaseSlot(slot)) return UseOfSlot(slot);
    return dissolve.value_or(1 - transparency) < 1 || Has("alpha") ? kBlendUse : kColorUse;
  }
};

}  // namespace

std::vector<TextureUse> TextureUses(const Json& root) {
  const std::vector<Json>& textures = root["textures"].items;
  std::vector<TextureUse> all;
  for (const Json& material : root["materials"].items) {
    std::vector<TextureUse> own;
    FindSlots(material, textures.size(), own);
    const auto base = std::ranges::find_if(own, IsBaseSlot, &TextureUse::slot);
    const auto image_of = [&](const TextureUse& use) {
      return textures[use.texture]["source"].AsUint();
    };
    for (TextureUse& use : own) {
      // What glows in the base colour's image is covered as that is.
      if (IsBaseSlot(use.slot) ||
          (use.slot == "emissive" && base != own.end() && image_of(use) == image_of(*base)))
        use.use = UseOfBase(material);
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::vector<Json*> SourcesOf(Json& texture) {
  std::vector<Json*> sources;
  for (const char* path : kSourcePaths) {
    for (Json* source : Select(texture, path)) sources.push_back(source);
  }
  return sources;
}

std::vector<ImageUses> UsesOfImages(const Json& root) {
  std::vector<ImageUses> images(root["images"].items.size());
  for (const TextureUse& use : TextureUses(root)) {
    for (const char* path : kSourcePaths) {
      for (const Json* source : Select(root["textures"].items[use.texture], path)) {
        const uint64_t image = source->AsUint().value_or(images.size());
        if (image >= images.size()) continue;
        images[image].slots.insert(use.slot);
        if (!use.use.empty()) images[image].uses.insert(use.use);
      }
    }
  }
  for (ImageUses& image : images) {
    if (image.uses.empty()) image.uses.emplace();
  }
  return images;
}

Status AddMtlUses(ByteView mtl, std::vector<Mention>& mentions) {
  DB_ASSIGN(const std::string text, ReadWavefrontText(mtl));
  std::vector<MtlMaterial> materials(1);
  StatementReader reader(text);
  while (const std::optional<Statement> statement = reader.Next()) {
    if (statement->keyword == "newmtl") materials.emplace_back();
    MtlMaterial& material = materials.back();
    std::string_view rest = statement->arguments;
    if (statement->keyword == "d") material.dissolve = ParseNumber(TakeWord(rest));
    if (statement->keyword == "tr") material.transparency = ParseNumber(TakeWord(rest)).value_or(0);
    if (const std::optional<TextureMap> map = ParseTextureMap(*statement))
      material.maps.emplace_back(map->slot, map->name.data() - text.data());
  }
  std::map<size_t, std::string_view> uses;
  for (const MtlMaterial& material : materials) {
    for (const auto& [slot, offset] : material.maps) uses[offset] = material.UseOf(slot);
  }
  for (Mention& mention : mentions) mention.request.role = uses[mention.offset];
  return {};
}

}  // namespace databuild::model
