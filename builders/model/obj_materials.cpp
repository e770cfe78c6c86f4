#include "builders/model/obj_materials.h"

#include <fmt/core.h>
#include <tiny_obj_loader.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "builders/model/images.h"
#include "builders/model/json_tree.h"
#include "core/text.h"

namespace databuild::model {
namespace {

constexpr int kClampToEdge = 33071;
constexpr float kMaxShininess = 1000;
// As tinyobjloader spells them.
constexpr std::string_view kValueKeywords[] = {"Kd", "Ke", "Ns", "Pm", "Pr", "Tr", "d"};
// What a material has unless it says otherwise. A negative roughness stands for none.
constexpr std::string_view kDefaults = "newmtl m\nKd 0.8 0.8 0.8\nNs 0\nPr -1\n";

// With a float's shortest digits, so that 0.8 stays 0.8.
Json Number(float value) {
  Json number(0);
  if (std::isfinite(value)) number.text = fmt::format("{}", value);
  return number;
}

Json Fraction(float value) { return Number(std::clamp(value, 0.0F, 1.0F)); }

Json Color(const float* rgb) {
  return Json::Array().Push(Fraction(rgb[0])).Push(Fraction(rgb[1])).Push(Fraction(rgb[2]));
}

// Empty unless the statement gives a value that glTF has a place for.
std::string ValueLine(const Statement& statement) {
  const auto* keyword = std::ranges::find(kValueKeywords, statement.keyword, AsciiLower);
  std::string_view rest = statement.arguments;
  const std::string_view first = TakeWord(rest);
  if (keyword == std::end(kValueKeywords) || !ParseNumber(first)) return "";
  // A colour of one number is a grey.
  const std::string_view second = rest.empty() ? first : TakeWord(rest);
  return fmt::format("{} {} {} {}\n", *keyword, first, second,
                     rest.empty() ? first : TakeWord(rest));
}

tinyobj::material_t LoadValues(const std::string& lines) {
  std::istringstream stream(std::string(kDefaults) + lines);
  std::map<std::string, int> names;
  std::vector<tinyobj::material_t> materials;
  std::string warning;
  std::string error;
  tinyobj::LoadMtl(&names, &materials, &stream, &warning, &error);
  return materials.front();
}

// The inverse of what Blender's exporter does.
float Roughness(const tinyobj::material_t& values) {
  if (values.roughness >= 0) return values.roughness;
  return 1 - std::sqrt(std::clamp(values.shininess, 0.0F, kMaxShininess) / kMaxShininess);
}

}  // namespace

// The engine has warned of those that are UTF-8.
void ObjMaterials::NoteMissing(std::string_view name, Position at, uint32_t file) {
  if (IsUtf8(name) || !missing_.emplace(name).second) return;
  model_.warnings.push_back({NotUtf8(name, "no file has that name", at), file});
}

Diagnostic ObjMaterials::Undefined(const std::string& name, Position at) const {
  const bool is_ascii = std::ranges::all_of(name, [](uint8_t byte) { return byte < 0x80; });
  const bool has_other_encoding = std::ranges::any_of(
      definitions_, [&](const auto& entry) { return IsUtf8(entry.first) != IsUtf8(name); });
  return Warning(codes::kModelMaterial,
                 fmt::format("no material library defines '{}'", Printable(name)),
                 !is_ascii && has_other_encoding
                     ? "the OBJ and its MTL seem to differ in encoding; save both as UTF-8"
                     : "add it with newmtl, or correct the name",
                 at);
}

Status ObjMaterials::AddLibrary(const std::string& name, Position at) {
  const InputLink* link = job_.source().Find(LinkKind::kInclude, name);
  if (link == nullptr || !link->file) {
    lacks_library_ = true;
    NoteMissing(name, at, 0);
    return {};
  }
  const InputFile& file = job_.files[*link->file];
  Result<std::string> text = ReadWavefrontText(file.bytes);
  if (!text.ok()) {
    const Diagnostic& error = text.error();
    return Error(error.code, fmt::format("in '{}': {}", name, error.cause), error.fix);
  }
  StatementReader reader(texts_.emplace_back(*std::move(text)));
  Definition* definition = nullptr;
  while (const std::optional<Statement> statement = reader.Next()) {
    if (statement->keyword == "newmtl") {
      const auto [entry, is_new] = definitions_.try_emplace(std::string(statement->arguments));
      definition = is_new ? &entry->second : nullptr;
    }
    if (definition == nullptr) continue;
    definition->values += ValueLine(*statement);
    const std::optional<TextureMap> map = ParseTextureMap(*statement);
    if (!map) continue;
    const InputLink* image = file.Find(LinkKind::kReference, map->name);
    if (image == nullptr || image->guid.is_null()) {
      NoteMissing(map->name, statement->PositionOf(map->name), *link->file);
      continue;
    }
    definition->maps[map->slot] = {*map, image->guid};
  }
  return {};
}

ObjMaterials::Used ObjMaterials::Use(const std::string& name, Position at) {
  if (const auto found = used_.find(name); found != used_.end()) return found->second;
  // A missing library has had its own warning, and Blender writes "(null)" for no material.
  if (!definitions_.contains(name) && !texts_.empty() && !lacks_library_ && name != "(null)") {
    model_.warnings.push_back({Undefined(name, at)});
  }
  const Definition& definition = definitions_[name];
  Json material = Convert(name, definition);
  return used_[name] = {Append(model_.root, "materials", std::move(material)),
                        !definition.maps.empty()};
}

Json ObjMaterials::Convert(const std::string& name, const Definition& definition) {
  tinyobj::material_t values = LoadValues(definition.values);
  const auto& maps = definition.maps;
  // Exporters leave any colour, often black, beside the map that replaces it.
  if (maps.contains("baseColor")) std::ranges::fill(values.diffuse, 1.0F);
  if (maps.contains("emissive")) std::ranges::fill(values.emission, 1.0F);

  Json pbr = Json::Object()
                 .Add("baseColorFactor", Color(values.diffuse).Push(Fraction(values.dissolve)))
                 .Add("metallicFactor", Fraction(values.metallic))
                 .Add("roughnessFactor", Fraction(Roughness(values)));
  Json material = Json::Object().Add("name", name);
  if (std::ranges::max(values.emission) > 0) material.Add("emissiveFactor", Color(values.emission));
  if (values.dissolve < 1 || maps.contains("alpha")) material.Add("alphaMode", "BLEND");
  for (const auto& [written_slot, linked] : maps) {
    // Today's exporters write a normal map as a bump map.
    const bool is_normal = written_slot == (maps.contains("normal") ? "normal" : "bump");
    const std::string slot(is_normal ? "normal" : written_slot);
    Json info = TextureInfo(linked);
    if (is_normal) info.Add("scale", Number(linked.map.bump_multiplier));
    Json& holder = slot == "baseColor"               ? pbr
                   : is_normal || slot == "emissive" ? material
                                                     : Member(material, "extras", Json::Object());
    holder.Add(slot + "Texture", std::move(info));
  }
  return material.Add("pbrMetallicRoughness", std::move(pbr));
}

Json ObjMaterials::TextureInfo(const LinkedMap& linked) {
  Json& root = model_.root;
  const TextureMap& map = linked.map;
  if (!images_.contains(linked.guid)) {
    Json image = Json::Object();
    SetImageGuid(image, linked.guid);
    images_[linked.guid] = Append(root, "images", std::move(image));
  }
  const std::pair key(images_[linked.guid], map.clamp);
  if (!textures_.contains(key)) {
    Json texture = Json::Object().Add("source", key.first);
    if (map.clamp) {
      const Json sampler = Json::Object().Add("wrapS", kClampToEdge).Add("wrapT", kClampToEdge);
      Member(root, "samplers", Json::Array().Push(sampler));
      texture.Add("sampler", 0);
    }
    textures_[key] = Append(root, "textures", std::move(texture));
  }
  Json info = Json::Object().Add("index", textures_[key]);
  if (map.offset == TextureMap().offset && map.scale == TextureMap().scale) return info;

  // V runs upwards in OBJ, and downwards in glTF.
  const float top = 1 - map.scale[1] - map.offset[1];
  const Json transform =
      Json::Object()
          .Add("offset", Json::Array().Push(Number(map.offset[0])).Push(Number(top)))
          .Add("scale", Json::Array().Push(Number(map.scale[0])).Push(Number(map.scale[1])));
  Member(root, "extensionsUsed", Json::Array().Push("KHR_texture_transform"));
  return info.Add("extensions", Json::Object().Add("KHR_texture_transform", transform));
}

}  // namespace databuild::model
