#include "builders/model/image_files.h"

#include <algorithm>

#include "builders/builder.h"
#include "builders/model/extensions.h"
#include "builders/model/images.h"
#include "builders/model/json_tree.h"
#include "builders/model/texture_uses.h"
#include "builders/model/uri.h"
#include "core/made_names.h"

namespace databuild::model {
namespace {

class UseSeparator {
 public:
  UseSeparator(Model& model, const Job& job)
      : model_(model), textures_(model.root["textures"].items) {
    for (const Json& image : model.root["images"].items) guids_.push_back(ImageGuid(image));
    for (const InputFile& file : job.files) {
      std::map<std::string_view, std::map<std::string, Guid>> by_name;
      for (const InputLink& link : file.links) {
        if (link.kind == LinkKind::kReference) by_name[link.name][link.role] = link.guid;
      }
      for (const auto& [name, uses] : by_name) {
        for (const auto& [use, guid] : uses) external_[guid].insert(uses.begin(), uses.end());
      }
    }
  }

  void Run() {
    std::vector<Json> textures = textures_;
    std::map<std::pair<size_t, std::vector<size_t>>, size_t> made;
    std::set<size_t> claimed;
    for (const TextureUse& use : TextureUses(model_.root)) {
      Json texture = textures_[use.texture];
      std::vector<size_t> images;
      for (Json* source : SourcesOf(texture)) {
        if (source->AsUint().value_or(guids_.size()) < guids_.size())
          *source = images.emplace_back(ImageFor(IndexOf(*source), use.use));
      }
      const auto [place, is_new] = made.try_emplace({use.texture, images}, use.texture);
      if (is_new && claimed.insert(use.texture).second) {
        textures[use.texture] = std::move(texture);
      } else if (is_new) {
        place->second = textures.size();
        textures.push_back(std::move(texture));
      }
      Member(*const_cast<Json*>(use.info), "index") = place->second;
    }
    for (Json* list : Select(model_.root, "textures")) list->items = textures;
    for (Json& image : added_) Append(model_.root, "images", std::move(image));
  }

 private:
  size_t ImageFor(size_t image, const std::string& use) {
    const auto parts = model_.part_guids.find(image);
    const std::map<std::string, Guid>& served =
        parts != model_.part_guids.end() ? parts->second : external_[guids_[image]];
    const auto found = served.find(use);
    if (found == served.end() || found->second == guids_[image] || guids_[image].is_null())
      return image;
    const auto [place, is_new] =
        copies_.try_emplace({image, found->second}, guids_.size() + added_.size());
    if (is_new)
      SetImageGuid(added_.emplace_back(model_.root["images"].items[image]), found->second);
    return place->second;
  }

  Model& model_;
  /// As they were read.
  const std::vector<Json> textures_;
  std::vector<Guid> guids_;
  /// For each asset that serves a file: all that do, by use.
  std::map<Guid, std::map<std::string, Guid>> external_;
  std::map<std::pair<size_t, Guid>, size_t> copies_;
  std::vector<Json> added_;
};

struct ImageFile {
  std::string_view suffix;
  std::string_view mime_type;
  /// What makes a loader read it. Empty when there is none.
  std::string_view extension;
};

// In the order in which loaders prefer them. They hand every KTX2 file to the first, whatever its
// format. No compiled file is a DDS, but a source may name one.
constexpr ImageFile kImageFiles[] = {{"ktx2", "image/ktx2", "KHR_texture_basisu"},
                                     {"webp", "image/webp", "EXT_texture_webp"},
                                     {"dds", "image/vnd-ms.dds", "MSFT_texture_dds"},
                                     {"exr", "image/x-exr", ""},
                                     {"hdr", "image/vnd.radiance", ""}};

/// By image index.
using CompiledImages = std::map<uint64_t, const ImageFile*>;

const ImageFile* FileOf(const CompiledImages& compiled, const Json& source) {
  const auto found = compiled.find(source.AsUint().value_or(UINT64_MAX));
  return found != compiled.end() && !found->second->extension.empty() ? found->second : nullptr;
}

// Moves each compiled image of a texture under the extension for what it now is. Returns the one
// that a loader cannot do without, if any.
std::string_view PlaceSources(Json& texture, const CompiledImages& compiled, bool for_web) {
  std::vector<Json> sources = {texture["source"]};
  for (const ImageFile& file : kImageFiles) {
    const Json source = texture["extensions"][file.extension]["source"];
    const ImageFile* now = FileOf(compiled, source);
    if (now == nullptr) continue;
    sources.push_back(source);
    if (now != &file) Erase(Member(texture, "extensions"), file.extension);
  }
  const ImageFile* plainest = nullptr;
  for (const Json& source : sources) {
    const ImageFile* file = FileOf(compiled, source);
    if (file == nullptr) continue;
    Json& extensions = Member(texture, "extensions", Json::Object());
    if (!extensions.is_object()) extensions = Json::Object();
    Member(extensions, file->extension, Json::Object().Add("source", source));
    // An engine that reads our KTX2 itself finds it there.
    if (!for_web) Member(texture, "source", source);
    if (plainest == nullptr || file > plainest) plainest = file;
  }
  // Only a PNG or a JPEG may be there.
  if (for_web && FileOf(compiled, texture["source"]) != nullptr) Erase(texture, "source");
  return plainest != nullptr ? plainest->extension : "";
}

}  // namespace

void NameImageFiles(Model& model, const Job& job) {
  UseSeparator(model, job).Run();
  const std::string_view suffix = job.options.String("images");
  CompiledImages compiled;
  std::set<std::string_view> used;
  const std::vector<Json*> images = Select(model.root, "images/*");
  for (size_t i = 0; i < images.size(); ++i) {
    const auto place = job.places.find(ImageGuid(*images[i]));
    if (place == job.places.end()) continue;
    const bool is_texture = place->first.type() == kTextureType;
    Member(*images[i], "uri") = PathToUri(LooseFile(place->second, is_texture ? suffix : ""));
    const ImageFile* file =
        std::ranges::find(kImageFiles, LooseSuffix(place->second, suffix), &ImageFile::suffix);
    if (!is_texture || file == std::end(kImageFiles)) continue;
    Member(*images[i], "mimeType") = file->mime_type;
    compiled[i] = file;
    used.insert(file->extension);
  }
  if (compiled.empty()) return;
  std::set<std::string_view> required;
  for (Json* texture : Select(model.root, "textures/*")) {
    required.insert(PlaceSources(*texture, compiled, suffix == "webp"));
    for (const JsonMember& extension : (*texture)["extensions"].members) used.insert(extension.key);
  }
  for (const ImageFile& file : kImageFiles) {
    if (file.extension.empty()) continue;
    const std::string name(file.extension);
    if (used.contains(name)) {
      DeclareExtension(model.root, "extensionsUsed", name);
    } else {
      RemoveExtension(model.root, name);
    }
    if (required.contains(name)) DeclareExtension(model.root, "extensionsRequired", name);
  }
}

}  // namespace databuild::model
