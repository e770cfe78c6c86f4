#include "builders/font/font_builder.h"

#include <fmt/core.h>

#include "builders/atlas/description.h"
#include "builders/font/font_file.h"
#include "builders/font/font_text.h"
#include "builders/texture/decode.h"
#include "core/json_limit.h"
#include "core/platform/module.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMostLackedListed = 20;

texture::Image PictureOf(const Glyph& glyph, bool is_field) {
  texture::Image picture = texture::Image::Blank(glyph.size);
  for (size_t i = 0; i < glyph.values.size(); ++i) {
    picture.pixels.replace(i * 4, 3, 3, is_field ? glyph.values[i] : '\xFF');
    picture.pixels[i * 4 + 3] = is_field ? '\xFF' : glyph.values[i];
  }
  return picture;
}

class FontImport {
 public:
  FontImport(const Job& job, FontFile file) : job_(job), file_(std::move(file)) {}

  Result<SplitOutput> Run() {
    text_.Add(" " + file_.characters.text, {});
    for (uint32_t index = 1; index < job_.files.size(); ++index) {
      if (job_.files[index].suffix == "mo") text_.AddCatalog(job_.files[index].bytes, index);
    }
    DB_TRY(Render());
    if (output_.diagnostics.empty()) ReportLacked();
    if (!output_.diagnostics.empty()) return std::move(output_);
    DB_ASSIGN(Pages pages, Pack());
    output_.parts = std::move(pages.files);
    output_.parts.push_back({"", "Font", "metrics", WriteJson(Metrics(pages))});
    return std::move(output_);
  }

 private:
  Status Render() {
    DB_ASSIGN(void* const render, LoadModuleFunction("glyphs", "DataBuildRenderGlyphs"));
    GlyphRequest request{.size = file_.size, .spread = file_.spread, .pairs = text_.PairsToKern()};
    for (const auto& [character, need] : text_.characters) request.characters.insert(character);
    for (const Json& source : file_.sources) {
      const InputLink* link = job_.source().Find(LinkKind::kInclude, source.text);
      if (link == nullptr || !link->file) continue;
      request.font = job_.files[*link->file].bytes;
      GlyphSet found;
      Status outcome;
      reinterpret_cast<GlyphRenderer>(render)(request, found, outcome);
      if (!outcome.ok()) output_.diagnostics.push_back({outcome.error(), *link->file});
      for (const auto& [character, glyph] : found.glyphs) request.characters.erase(character);
      set_.glyphs.merge(found.glyphs);
      set_.kerning.merge(found.kerning);
      if (&source != &file_.sources.front()) continue;
      set_.ascent = found.ascent;
      set_.line_height = found.line_height;
    }
    return {};
  }

  void ReportLacked() {
    std::map<std::pair<uint32_t, std::string>, std::vector<std::string>> lacked;
    for (const auto& [character, need] : text_.characters) {
      if (set_.glyphs.contains(character)) continue;
      std::string shown;
      AppendUtf8(shown, character);
      lacked[{need.file, need.key}].push_back(
          fmt::format("'{}' (U+{:04X})", shown, uint32_t{character}));
    }
    for (const auto& [need, characters] : lacked) {
      if (output_.diagnostics.size() == kMostLackedListed) return;
      const auto& [file, key] = need;
      output_.diagnostics.push_back(
          {Error(codes::kFontGlyph,
                 fmt::format("the font {} lacks {}, of {}", job_.settings.String(kNameSetting),
                             Join(characters, ", "),
                             file == 0 ? "`characters`" : "the string '" + Printable(key) + "'"),
                 "add a font that has it to `source`, or change the text",
                 file == 0 ? file_.characters.at : Position{}),
           file});
    }
  }

  Result<Pages> Pack() const {
    std::vector<texture::Image> pictures;
    for (const auto& [character, glyph] : set_.glyphs) {
      if (std::max(glyph.size.width, glyph.size.height) > LargestSide(file_.pages)) {
        return Error(
            codes::kAtlasSize,
            fmt::format("the glyph of U+{:04X} is larger than a page", uint32_t{character}),
            "raise max_size, or lower size");
      }
      pictures.push_back(PictureOf(glyph, file_.spread > 0));
    }
    DB_ASSIGN(Pages pages, PackPages(pictures, file_.pages));
    for (Part& page : pages.files) {
      if (file_.spread == 0) break;
      page.settings.Set("color_space", "linear");
      page.settings.Set("format", "bc4");
    }
    return pages;
  }

  // With the names of BMFont's JSON form, which many engines read.
  Json Metrics(const Pages& pages) const {
    Json chars = Json::Array();
    for (const auto& [character, glyph] : set_.glyphs) {
      const PagePlace place = pages.places[chars.items.size()];
      Json entry = Json::Object().Add("id", uint32_t{character}).Add("page", place.page);
      entry.Add("x", place.x).Add("y", place.y);
      entry.Add("width", glyph.size.width).Add("height", glyph.size.height);
      entry.Add("xoffset", glyph.left).Add("yoffset", set_.ascent - glyph.top);
      chars.Push(std::move(entry.Add("xadvance", glyph.advance)));
    }
    Json kernings = Json::Array();
    for (const auto& [pair, amount] : set_.kerning) {
      kernings.Push(Json::Object()
                        .Add("first", uint32_t{pair.first})
                        .Add("second", uint32_t{pair.second})
                        .Add("amount", amount));
    }
    Json metrics = Json::Object();
    metrics.Add(
        "info",
        Json::Object().Add("face", job_.settings.String(kNameSetting)).Add("size", file_.size));
    metrics.Add("common", Json::Object()
                              .Add("lineHeight", set_.line_height)
                              .Add("base", set_.ascent)
                              .Add("pages", pages.sizes.size()));
    if (file_.spread > 0) {
      metrics.Add("distanceField",
                  Json::Object().Add("fieldType", "sdf").Add("distanceRange", 2 * file_.spread));
    }
    return std::move(metrics.Add("chars", std::move(chars)).Add("kernings", std::move(kernings)));
  }

  const Job& job_;
  const FontFile file_;
  FontText text_;
  GlyphSet set_;
  SplitOutput output_;
};

class FontBuilder final : public Builder {
 public:
  FontBuilder()
      : Builder({.type = "Font",
                 .type_id = kFontType,
                 .suffixes = {"font.json"},
                 .output_suffix = "json",
                 .versions = {{"builder", "1"},
                              {"freetype", DATABUILD_FREETYPE_VERSION},
                              {"harfbuzz", DATABUILD_HARFBUZZ_VERSION},
                              {"libpng", texture::PngLibraryVersion()}},
                 .scans = true,
                 .splits = true,
                 .isolated = true,
                 .facts = {"glyphs", "kerning_pairs", "pages"},
                 .distributable = true,
                 .imports = true,
                 .takes_name = true,
                 .gathers = true,
                 .size_limits = {{"json", kMaxJsonBytes}},
                 .text_suffixes = {"json"}}) {}

  Settings Options(const Target& target, Environment) const override {
    return PageNamingOptions(target);
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    DB_ASSIGN(const FontFile file, ReadFontFile(input.bytes));
    ScanOutput output;
    for (const Json& name : file.sources)
      output.requests.push_back({LinkKind::kInclude, name.text, name.at});
    for (const Json& name : file.strings) {
      output.requests.push_back({.kind = LinkKind::kResult,
                                 .name = name.text,
                                 .at = name.at,
                                 .type = "Strings",
                                 .role = std::string(kFamilyRole)});
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(FontFile file, ReadFontFile(job.source().bytes));
    return FontImport(job, std::move(file)).Run();
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(Json metrics, ParseJsonText(job.source().bytes));
    CompileOutput output;
    Json files = Json::Array();
    Json guids = Json::Array();
    for (size_t page = 0;
         const InputLink* link = job.source().Find(LinkKind::kPart, PageName(page)); ++page) {
      files.Push(PageFile(metrics["info"]["face"].text, page, job.options));
      guids.Push(link->guid.ToString());
      output.references.push_back({.target = link->guid, .slot = "pages"});
    }
    output.facts.Set("glyphs", std::ssize(metrics["chars"].items));
    output.facts.Set("kerning_pairs", std::ssize(metrics["kernings"].items));
    output.facts.Set("pages", std::ssize(files.items));
    output.bytes = WriteJson(metrics.Add("pages", std::move(files)).Add("guids", std::move(guids)));
    return output;
  }

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = 100 + size / 4, .memory_bytes = (uint64_t{64} << 20) + size * 4};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    DB_ASSIGN(FontFile file, ReadFontFile(input.bytes));
    file.sources.insert(file.sources.end(), file.strings.begin(), file.strings.end());
    return RenameStrings(input.bytes, file.sources, renames);
  }
};

}  // namespace

std::unique_ptr<Builder> MakeFontBuilder() { return std::make_unique<FontBuilder>(); }

}  // namespace databuild
