#include "builders/atlas/atlas_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "builders/atlas/description.h"
#include "builders/atlas/sprites.h"
#include "builders/texture/texture_builder.h"
#include "core/glob.h"
#include "core/json_limit.h"
#include "core/made_names.h"
#include "core/wire.h"

namespace databuild {
namespace {

struct AtlasFile {
  std::vector<Json> images;
  bool trims = true;
  PageOptions pages;
};

Result<AtlasFile> ReadAtlasFile(ByteView bytes) {
  DB_ASSIGN(const Json root, ParseJson(bytes));
  AtlasFile file;
  DB_ASSIGN(TableReader reader, ReadPageOptions(root, "an atlas", file.pages));
  DB_ASSIGN(file.images, reader.Strings("images"));
  std::optional<bool> trims;
  DB_TRY(reader.Read("trim", trims));
  file.trims = trims.value_or(true);
  DB_TRY(reader.RefuseUnknownKeys());
  return file;
}

Json Extent(ImageSize size) { return Json::Object().Add("w", size.width).Add("h", size.height); }

Json Area(uint32_t x, uint32_t y, ImageSize size) {
  return Json::Object().Add("x", x).Add("y", y).Add("w", size.width).Add("h", size.height);
}

// `hero/walk_2.png` and `hero/walk_10.png` are frames of `hero/walk`, in that order. An animation
// can name the frames of one page only.
Json Animations(const std::vector<Sprite>& sprites, const Pages& pages, uint32_t page) {
  std::map<std::string, std::map<std::pair<size_t, std::string>, size_t>> runs;
  for (size_t i = 0; i < sprites.size(); ++i) {
    const std::string stem = sprites[i].name.substr(0, sprites[i].name.rfind('.'));
    const size_t digits = stem.find_last_not_of("0123456789") + 1;
    if (digits == stem.size()) continue;
    const std::string number =
        stem.substr(std::min(stem.find_first_not_of('0', digits), stem.size()));
    const std::string start = stem.substr(0, digits);
    runs[start.substr(0, start.find_last_not_of("_-. /") + 1)][{number.size(), number}] = i;
  }
  Json animations = Json::Object();
  for (const auto& [name, frames] : runs) {
    Json names = Json::Array();
    for (const auto& [number, sprite] : frames) {
      if (pages.places[sprite].page == page) names.Push(sprites[sprite].name);
    }
    if (frames.size() > 1 && names.items.size() == frames.size())
      animations.Add(name, std::move(names));
  }
  return animations;
}

// The frame list of one page, but for the names of files.
Json FrameList(const Sprites& read, const Pages& pages, uint32_t page) {
  Json frames = Json::Object();
  for (size_t i = 0; i < read.sprites.size(); ++i) {
    if (pages.places[i].page != page) continue;
    const Sprite& sprite = read.sprites[i];
    const ImageSize size = read.pictures[i].size;
    frames.Add(sprite.name, Json::Object()
                                .Add("frame", Area(pages.places[i].x, pages.places[i].y, size))
                                .Add("rotated", false)
                                .Add("trimmed", size != sprite.source_size)
                                .Add("spriteSourceSize", Area(sprite.left, sprite.top, size))
                                .Add("sourceSize", Extent(sprite.source_size)));
  }
  return Json::Object()
      .Add("frames", std::move(frames))
      .Add("animations", Animations(read.sprites, pages, page))
      .Add("meta", Json::Object().Add("size", Extent(pages.sizes[page])).Add("scale", 1));
}

// What the import leaves for one page's Compile.
struct PageRecord {
  std::string atlas_name;
  uint32_t page = 0;
  Bytes frame_list;
  Settings facts;

  DATABUILD_FIELDS(atlas_name, page, frame_list, facts)
};

std::string ListName(size_t page) { return fmt::format("{}.json", page); }

BuilderInfo AtlasInfo() {
  BuilderInfo info{.type = "Atlas",
                   .type_id = kAtlasType,
                   .suffixes = {"atlas.json"},
                   .output_suffix = "json",
                   .versions = MakeTextureBuilder()->info().versions,
                   .scans = true,
                   .splits = true,
                   .isolated = true,
                   .facts = {"frames", "pages", "pixels"},
                   .distributable = true,
                   .imports = true,
                   .takes_name = true,
                   .gathers = true,
                   .size_limits = {{"json", kMaxJsonBytes}},
                   .text_suffixes = {"json"}};
  // It decodes as Texture does.
  info.versions["texture"] = std::exchange(info.versions["builder"], "1");
  return info;
}

class AtlasBuilder final : public Builder {
 public:
  AtlasBuilder() : Builder(AtlasInfo()) {}

  Settings Options(const Target& target, Environment) const override {
    return PageNamingOptions(target);
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    DB_ASSIGN(const AtlasFile file, ReadAtlasFile(input.bytes));
    ScanOutput output;
    for (const Json& name : file.images) {
      const bool is_glob = Glob::HasWildcards(name.text);
      output.requests.push_back({.kind = is_glob ? LinkKind::kGlob : LinkKind::kInclude,
                                 .name = name.text,
                                 .at = name.at,
                                 .type = is_glob ? "" : "Texture"});
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(const AtlasFile file, ReadAtlasFile(job.source().bytes));
    SplitOutput output;
    const Sprites read = ReadSprites(job, file.trims, file.pages, output.diagnostics);
    if (read.sprites.empty()) {
      return Error(codes::kAtlasInvalid, "`images` matches no image",
                   R"(write paths or globs, such as "images": ["/ui/icons/**"])",
                   file.images.empty() ? Position{} : file.images[0].at);
    }
    if (std::ranges::any_of(output.diagnostics, &Diagnostic::is_error, &JobDiagnostic::diagnostic))
      return output;
    DB_ASSIGN(Pages pages, PackPages(read.pictures, file.pages));
    output.parts = std::move(pages.files);
    PageRecord record{std::string(job.settings.String(kNameSetting))};
    int64_t pixels = 0;
    for (const ImageSize size : pages.sizes) pixels += static_cast<int64_t>(size.pixels());
    record.facts.Set("frames", std::ssize(read.sprites));
    record.facts.Set("pages", std::ssize(pages.sizes));
    record.facts.Set("pixels", pixels);
    for (; record.page < pages.sizes.size(); ++record.page) {
      record.frame_list = WriteJson(FrameList(read, pages, record.page));
      output.parts.push_back(
          {record.page == 0 ? "" : ListName(record.page), info().type, "page", Encode(record)});
      record.facts = {};
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    const PageRecord record = Decode<PageRecord>(job.source().bytes).value_or(PageRecord{});
    DB_ASSIGN(Json list, ParseJsonText(record.frame_list));
    CompileOutput output{.facts = record.facts};
    Json& meta =
        list.At("meta").Add("image", PageFile(record.atlas_name, record.page, job.options));
    Json guids = Json::Object();
    for (const InputLink& link : job.source().links) {
      guids.Add(link.name, link.guid.ToString());
      output.references.push_back({.target = link.guid, .slot = "pages"});
    }
    Json others = Json::Array();
    for (int64_t page = 1; page < record.facts.Int("pages"); ++page)
      others.Push(ShortenNames(LoosePath(record.atlas_name + "#" + ListName(page))));
    if (!others.items.empty()) meta.Add("related_multi_packs", std::move(others));
    if (record.page == 0) meta.Add("guids", std::move(guids));
    output.bytes = WriteJson(list);
    return output;
  }

  // Sprites are some tenth of their pixels' bytes.
  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = 100 + size / 2, .memory_bytes = (uint64_t{48} << 20) + size * 24};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    DB_ASSIGN(const AtlasFile file, ReadAtlasFile(input.bytes));
    return RenameStrings(input.bytes, file.images, renames);
  }
};

}  // namespace

std::unique_ptr<Builder> MakeAtlasBuilder() { return std::make_unique<AtlasBuilder>(); }

}  // namespace databuild
