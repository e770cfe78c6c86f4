#include "builders/model/image_files.h"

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

}  // namespace

void NameImageFiles(Model& model, const Job& job) {
  UseSeparator(model, job).Run();
  const std::string suffix(job.options.String("images"));
  // Loaders hand every KTX2 file to this extension, whatever its format.
  const std::string extension = suffix == "webp" ? "EXT_texture_webp" : "KHR_texture_basisu";
  std::set<uint64_t> compiled;
  const std::vector<Json*> images = Select(model.root, "images/*");
  for (size_t i = 0; i < images.size(); ++i) {
    const auto place = job.places.find(ImageGuid(*images[i]));
    if (place == job.places.end()) continue;
    const bool is_texture = place->first.type() == kTextureType;
    Member(*images[i], "uri") = PathToUri(LooseFile(place->second, is_texture ? suffix : ""));
    if (!is_texture) continue;
    Member(*images[i], "mimeType") = "image/" + suffix;
    compiled.insert(i);
  }
  bool required = false;
  for (Json* texture : Select(model.root, "textures/*")) {
    const Json source = (*texture)["source"];
    if (!compiled.contains(source.AsUint().value_or(images.size()))) continue;
    required = true;
    Json& extensions = Member(*texture, "extensions", Json::Object());
    if (!extensions.is_object()) extensions = Json::Object();
    Member(extensions, extension, Json::Object().Add("source", source));
    // Only a PNG or a JPEG may be there. An engine that reads our KTX2 itself still finds it there.
    if (suffix == "webp") Erase(*texture, "source");
  }
  if (!compiled.empty()) DeclareExtension(model.root, "extensionsUsed", extension);
  if (required) DeclareExtension(model.root, "extensionsRequired", extension);
}

}  // namespace databuild::model
