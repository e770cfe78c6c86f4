#include "builders/model/images.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/uri.h"
#include "core/text.h"

namespace databuild::model {
namespace {

using Slots = std::set<std::string>;

struct ImageFormat {
  size_t offset;
  std::string_view magic;
  std::string_view mime_type;
  /// Empty when Texture does not read it.
  std::string_view suffix;
};

constexpr ImageFormat kFormats[] = {
    {0, "\x89PNG", "image/png", "png"}, {0, "\xFF\xD8\xFF", "image/jpeg", "jpg"},
    {8, "WEBP", "image/webp", ""},      {1, "KTX 20", "image/ktx2", ""},
    {4, "ftypavif", "image/avif", ""},  {0, "DDS ", "image/vnd-ms.dds", ""}};

// Slots, besides normals, whose texels are numbers and not colours.
constexpr std::string_view kDataSlots[] = {
    "anisotropy",          "clearcoat",   "clearcoatRoughness",
    "diffuseTransmission", "iridescence", "iridescenceThickness",
    "metallicRoughness",   "occlusion",   "specular",
    "sheenRoughness",      "thickness",   "transmission"};

// What is not recognized goes to Texture, which says what is wrong with it.
const ImageFormat& FormatOf(ByteView bytes) {
  for (const ImageFormat& format : kFormats) {
    if (bytes.substr(std::min(format.offset, bytes.size())).starts_with(format.magic)) {
      return format;
    }
  }
  return kFormats[0];
}

void AddSlot(const Json& texture, std::string_view slot, std::vector<Slots>& slots) {
  for (const char* path : {"source", "extensions/*/source"}) {
    for (const Json* source : Select(texture, path)) {
      const uint64_t image = source->AsUint().value_or(slots.size());
      if (image < slots.size()) slots[image].emplace(slot);
    }
  }
}

// By convention every use of a texture, in extensions too, is `"<slot>Texture": {"index": n}`.
void FindSlots(const Json& value, const std::vector<Json>& textures, std::vector<Slots>& slots) {
  constexpr std::string_view kEnding = "Texture";
  for (const JsonMember& member : value.members) {
    const uint64_t texture = member.value["index"].AsUint().value_or(textures.size());
    if (member.key.ends_with(kEnding) && texture < textures.size()) {
      AddSlot(textures[texture], member.key.substr(0, member.key.size() - kEnding.size()), slots);
    }
    FindSlots(member.value, textures, slots);
  }
}

std::vector<Slots> SlotsOfImages(const Json& root) {
  std::vector<Slots> slots(root["images"].items.size());
  for (const Json& material : root["materials"].items) {
    FindSlots(material, root["textures"].items, slots);
  }
  return slots;
}

bool IsNormalSlot(std::string_view slot) { return slot == "normal" || slot.ends_with("Normal"); }

bool IsDataSlot(std::string_view slot) {
  return IsNormalSlot(slot) || std::ranges::count(kDataSlots, slot) > 0;
}

// A setting holds only if it suits every use of the image.
Settings SettingsFor(const Slots& slots) {
  Settings settings;
  if (slots.empty()) return settings;
  if (std::ranges::all_of(slots, IsNormalSlot)) {
    settings.Set("normal_map", true);
  } else if (std::ranges::all_of(slots, IsDataSlot)) {
    settings.Set("color_space", std::string("linear"));
  }
  return settings;
}

// A part's name ends up in paths, so it must be one visible file name.
std::string PlainName(std::string_view written) {
  std::string name(Trim(written));
  std::ranges::replace_if(
      name, [](char c) { return c == '/' || c == '\\' || static_cast<uint8_t>(c) < ' '; }, '_');
  if (name.starts_with('.')) name[0] = '_';
  return name;
}

void NameImage(EmbeddedImage& image, std::string name, size_t index, std::set<std::string>& taken) {
  const std::string ending = "." + image.part.suffix;
  const auto file = [&] { return AsciiLower(name).ends_with(ending) ? name : name + ending; };
  while (taken.contains(Fold(name)) || taken.contains(Fold(file()))) {
    name += fmt::format("_{}", index);
  }
  taken.insert({Fold(name), Fold(file())});
  image.uri = PathToUri(file());
  image.part.name = name;
}

Result<Bytes> EmbeddedBytes(const Json& image, const GltfData& data) {
  const Json& uri = image["uri"];
  if (uri.is_string()) {
    std::optional<Bytes> bytes = DecodeDataUri(uri.text);
    if (bytes) return *std::move(bytes);
    return Invalid("an image's data: URI is malformed", uri.at);
  }
  if (const Json* view = image.Find("bufferView")) return Bytes(data.view(IndexOf(*view)));
  return Invalid("an image has neither a URI nor a buffer view", image.at);
}

Guid LinkedGuid(const InputFile& source, LinkKind kind, std::string_view name) {
  const InputLink* link = source.Find(kind, name);
  return link != nullptr ? link->guid : Guid{};
}

}  // namespace

Result<EmbeddedImages> ReadEmbeddedImages(const Json& root, const GltfData& data) {
  const std::vector<Json>& images = root["images"].items;
  const std::vector<Slots> slots = SlotsOfImages(root);
  EmbeddedImages embedded;
  std::set<std::string> taken;
  for (size_t i = 0; i < images.size(); ++i) {
    if (images[i]["uri"].is_string() && !IsDataUri(images[i]["uri"].text)) continue;
    EmbeddedImage& image = embedded[i];
    DB_ASSIGN(image.part.bytes, EmbeddedBytes(images[i], data));
    const ImageFormat& format = FormatOf(image.part.bytes);
    image.mime_type = format.mime_type;
    if (format.suffix.empty()) continue;
    image.part.type = "Texture";
    image.part.suffix = format.suffix;
    image.part.settings = SettingsFor(slots[i]);
    const std::string name = PlainName(images[i]["name"].text);
    NameImage(image, name.empty() ? std::to_string(i) : name, i, taken);
  }
  return embedded;
}

void LinkImages(Model& model, EmbeddedImages embedded, const InputFile& source) {
  const std::vector<Json*> images = Select(model.root, "images/*");
  for (size_t i = 0; i < images.size(); ++i) {
    Json& image = *images[i];
    Erase(image, "bufferView");
    const auto found = embedded.find(i);
    if (found == embedded.end()) {
      const std::string uri = image["uri"].text;
      Member(image, "uri") = RepairUri(uri);
      SetImageGuid(image, LinkedGuid(source, LinkKind::kReference, UriToPath(uri)));
      continue;
    }
    Part& part = found->second.part;
    Member(image, "mimeType") = found->second.mime_type;
    if (part.type.empty()) {
      Erase(image, "uri");
      SetImageGuid(image, {});
      model.kept_images[i] = std::move(part.bytes);
    } else {
      Member(image, "uri") = found->second.uri;
      SetImageGuid(image, LinkedGuid(source, LinkKind::kPart, part.name));
    }
  }
}

void SetImageGuid(Json& image, Guid guid) {
  if (guid.is_null()) {
    for (Json* extras : Select(image, "extras")) Erase(*extras, "guid");
    return;
  }
  Json& extras = Member(image, "extras", Json::Object());
  if (!extras.is_object()) extras = Json::Object().Add("value", extras);
  Member(extras, "guid") = guid.ToString();
}

std::vector<Reference> ImageReferences(const Json& root) {
  const std::vector<Slots> slots = SlotsOfImages(root);
  std::vector<Reference> references;
  std::set<std::pair<Guid, std::string>> listed;
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::optional<Guid> guid = Guid::Parse(root["images"].items[i]["extras"]["guid"].text);
    if (!guid) continue;
    for (const std::string& slot : slots[i].empty() ? Slots{"image"} : slots[i]) {
      if (listed.emplace(*guid, slot).second) references.push_back({.target = *guid, .slot = slot});
    }
  }
  return references;
}

}  // namespace databuild::model
