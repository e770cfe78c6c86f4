#include "builders/model/images.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/builder.h"
#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/texture_uses.h"
#include "builders/model/uri.h"
#include "core/made_names.h"
#include "core/text.h"

namespace databuild::model {
namespace {

struct ImageFormat {
  size_t offset;
  std::string_view magic;
  std::string_view mime_type;
  /// Empty when Texture does not read it.
  std::string_view suffix;
};

constexpr ImageFormat kFormats[] = {{0, "\x89PNG", "image/png", "png"},
                                    {0, "\xFF\xD8\xFF", "image/jpeg", "jpg"},
                                    {8, "WEBP", "image/webp", "webp"},
                                    {1, "KTX 20", "image/ktx2", "ktx2"},
                                    {4, "ftypavif", "image/avif", ""},
                                    {0, "DDS ", "image/vnd-ms.dds", "dds"},
                                    {0, "II*", "image/tiff", "tif"},
                                    {0, "MM", "image/tiff", "tif"},
                                    {0, "8BPS", "image/vnd.adobe.photoshop", "psd"},
                                    {0, "v/1\1", "image/x-exr", "exr"}};

// What is not recognized goes to Texture, which says what is wrong with it.
const ImageFormat& FormatOf(ByteView bytes) {
  for (const ImageFormat& format : kFormats) {
    if (bytes.substr(std::min(format.offset, bytes.size())).starts_with(format.magic)) {
      return format;
    }
  }
  return kFormats[0];
}

// A part's name ends up in paths, so it must be one visible file name.
std::string PlainName(std::string_view written) {
  std::string name(Trim(written));
  std::ranges::replace_if(
      name, [](char c) { return c == '/' || c == '\\' || static_cast<uint8_t>(c) < ' '; }, '_');
  if (name.starts_with('.')) name[0] = '_';
  return name;
}

std::string FreeName(std::string name, std::string_view suffix, size_t index,
                     std::set<std::string>& taken) {
  const std::string ending = fmt::format(".{}", suffix);
  const auto file = [&] { return AsciiLower(name).ends_with(ending) ? name : name + ending; };
  // On the web, a part's name says which format its compiled file has.
  const auto part = [&] {
    return LooseSuffix(name, "webp") == LooseSuffix(ending, "webp") ? name : name + ending;
  };
  while (taken.contains(Fold(name)) || taken.contains(Fold(file()))) {
    name += fmt::format("_{}", index);
  }
  taken.insert({Fold(name), Fold(file())});
  return part();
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

Guid LinkedGuid(const InputFile& source, LinkKind kind, std::string_view name,
                std::string_view use = "") {
  const InputLink* link = source.Find(kind, name, use);
  return link != nullptr ? link->guid : Guid{};
}

}  // namespace

Result<EmbeddedImages> ReadEmbeddedImages(const Json& root, const GltfData& data) {
  const std::vector<Json>& images = root["images"].items;
  const std::vector<ImageUses> uses = UsesOfImages(root);
  EmbeddedImages embedded;
  std::set<std::string> taken;
  for (size_t i = 0; i < images.size(); ++i) {
    if (images[i]["uri"].is_string() && !IsDataUri(images[i]["uri"].text)) continue;
    EmbeddedImage& image = embedded[i];
    DB_ASSIGN(image.bytes, EmbeddedBytes(images[i], data));
    const ImageFormat& format = FormatOf(image.bytes);
    image.mime_type = format.mime_type;
    image.suffix = format.suffix;
    if (format.suffix.empty()) continue;
    const std::string name = PlainName(images[i]["name"].text);
    image.parts[*uses[i].uses.begin()] =
        FreeName(name.empty() ? std::to_string(i) : name, format.suffix, i, taken);
  }
  // Afterwards, so that a second use takes no other image's name.
  for (auto& [i, image] : embedded) {
    for (const std::string& use : uses[i].uses) {
      if (image.parts.empty() || image.parts.contains(use)) continue;
      const std::string name = fmt::format("{}-as-{}", image.parts.begin()->second, use);
      image.parts[use] = FreeName(name, image.suffix, i, taken);
    }
  }
  return embedded;
}

std::vector<Part> PartsOf(EmbeddedImages embedded) {
  std::vector<Part> parts;
  for (; !embedded.empty(); embedded.erase(embedded.begin())) {
    const EmbeddedImage& image = embedded.begin()->second;
    for (const auto& [use, name] : image.parts) {
      parts.push_back({name, "Texture", image.suffix, image.bytes});
      parts.back().settings.Set(std::string(kUseSetting), use);
    }
  }
  return parts;
}

void LinkImages(Model& model, EmbeddedImages embedded, const InputFile& source) {
  const std::vector<Json*> images = Select(model.root, "images/*");
  const std::vector<ImageUses> uses = UsesOfImages(model.root);
  for (size_t i = 0; i < images.size(); ++i) {
    Json& image = *images[i];
    Erase(image, "bufferView");
    const auto found = embedded.find(i);
    if (found == embedded.end()) {
      const std::string name = UriToPath(image["uri"].text);
      SetImageGuid(image, LinkedGuid(source, LinkKind::kReference, name, *uses[i].uses.begin()));
      continue;
    }
    EmbeddedImage& own = found->second;
    Member(image, "mimeType") = own.mime_type;
    Erase(image, "uri");
    for (const auto& [use, name] : own.parts)
      model.part_guids[i][use] = LinkedGuid(source, LinkKind::kPart, name);
    SetImageGuid(image, own.parts.empty() ? Guid{} : model.part_guids[i].begin()->second);
    if (own.parts.empty()) model.kept_images[i] = std::move(own.bytes);
  }
}

Guid ImageGuid(const Json& image) {
  return Guid::Parse(image["extras"]["guid"].text).value_or(Guid{});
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
  const std::vector<ImageUses> images = UsesOfImages(root);
  std::vector<Reference> references;
  std::set<std::pair<Guid, std::string>> listed;
  for (size_t i = 0; i < images.size(); ++i) {
    const Guid guid = ImageGuid(root["images"].items[i]);
    if (guid.is_null()) continue;
    std::set<std::string> slots = images[i].slots;
    if (slots.empty()) slots.insert("image");
    for (const std::string& slot : slots) {
      if (listed.emplace(guid, slot).second) references.push_back({.target = guid, .slot = slot});
    }
  }
  return references;
}

}  // namespace databuild::model
