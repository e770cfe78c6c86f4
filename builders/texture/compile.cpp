#include "builders/texture/compile.h"

#include <functional>

#include "builders/texture/composed/compose.h"
#include "builders/texture/compress.h"
#include "builders/texture/containers/keep.h"
#include "builders/texture/coverage.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/exr.h"
#include "builders/texture/facts.h"
#include "builders/texture/ktx2.h"
#include "builders/texture/mips.h"
#include "builders/texture/normals.h"
#include "builders/texture/web.h"

namespace databuild::texture {
namespace {

Quality QualityOf(const Settings& settings) {
  const std::string_view name = settings.String("quality");
  return name == "fast"       ? Quality::kFast
         : name == "thorough" ? Quality::kThorough
                              : Quality::kMedium;
}

// A file's name must be known from its source's, as LooseSuffix has it. Browsers share no block
// format, so a KTX2 that stays one is stored as any GPU takes it.
std::string_view FamilyOf(const Job& job) {
  const std::string_view family = job.options.String("texture");
  return family == "web" && job.source().suffix == "ktx2" ? "rgba" : family;
}

class TextureJob {
 public:
  explicit TextureJob(const Job& job)
      : job_(job), source_(job.source().bytes), family_(FamilyOf(job)), settings_(job.settings) {}

  Result<CompileOutput> Run() {
    if (job_.source().suffix == kCompositionSuffix) {
      DB_TRY(ReadComposed());
    } else if (IsContainer(source_)) {
      DB_ASSIGN(Container container, ReadContainer(source_));
      DefaultToSrgb(container.format.srgb);
      if (KeepsBlocks(container, settings_, family_))
        return KeepBlocks(std::move(container), source_, settings_, family_);
      DB_TRY(ReadBlocks(std::move(container)));
    } else {
      DefaultToSrgb(true);
      DB_ASSIGN(Image image, DecodeImage(source_, warnings_, MeaningOf(settings_)));
      surfaces_.Add(std::move(image));
    }
    facts_.shape = surfaces_.shape;
    facts_.normal_map = settings_.Bool("normal_map") && !surfaces_.first().hdr;
    for (const std::vector<Image>& chain : surfaces_.chains) facts_.has_alpha |= HasAlpha(chain[0]);
    CompileOutput output;
    DB_ASSIGN(output.bytes, family_ == "web" ? WriteForWeb() : WriteKtx2());
    output.facts = facts_.ToSettings();
    for (Diagnostic& warning : warnings_) output.diagnostics.push_back({std::move(warning)});
    return output;
  }

 private:
  void DefaultToSrgb(bool srgb) {
    if (settings_.String("color_space") == "auto")
      settings_.Set("color_space", srgb ? "srgb" : "linear");
  }

  Status ReadComposed() {
    DB_ASSIGN(const Composition composition, ReadComposition(source_));
    DefaultToSrgb(composition.kind != Composition::Kind::kChannels);
    DB_ASSIGN(surfaces_, Compose(composition, job_, settings_, warnings_));
    return {};
  }

  Status ReadBlocks(Container container) {
    const TextureFormat format = container.format;
    // As it is where its blocks are kept.
    if (format.is_compressed() && !format.has_srgb_form() && !format.is_hdr())
      settings_.Set("color_space", "linear");
    const bool mips = family_ != "web" && settings_.Bool("mips");
    DB_ASSIGN(surfaces_, DecodeContainer(std::move(container), mips, warnings_));
    if (LacksZ(format) && settings_.Bool("normal_map")) ForEachImage(RestoreZ);
    return {};
  }

  void ForEachImage(const std::function<void(Image&)>& change) {
    for (std::vector<Image>& chain : surfaces_.chains) std::ranges::for_each(chain, change);
  }

  // A source's own mips may be more than smaller copies, such as a sky's for each roughness.
  std::vector<Image> Levels(std::vector<Image> chain, bool mips) const {
    const auto top = std::ranges::find(chain, facts_.size, &Image::size);
    if (chain.size() > 1 && top != chain.end()) {
      chain.erase(chain.begin(), top);
      return chain;
    }
    Image& image = chain[0];
    const Content content = ContentOf(settings_, image, facts_.srgb, facts_.has_alpha);
    const uint8_t cutoff = facts_.has_alpha ? CutoffOf(settings_, image) : 0;
    const double coverage = cutoff > 0 ? CoverageOf(image, cutoff) : 0;
    const ImageSize source = image.size;
    std::vector<Image> levels =
        MakeLevels(std::move(image), facts_.size, content, mips, job_.threads);
    for (Image& level : levels) {
      if (cutoff > 0 && level.size != source) RestoreCoverage(level, cutoff, coverage);
    }
    return levels;
  }

  Result<Bytes> WriteKtx2() {
    DB_ASSIGN(const Storage storage,
              ChooseStorage(settings_, family_, surfaces_, facts_.has_alpha, warnings_));
    const TextureFormat& format = storage.format;
    if (format.encoding != Encoding::kRgba16) ForEachImage(NarrowToBytes);
    facts_.has_alpha &= format.encoding != Encoding::kBc5;
    facts_.size = storage.size;
    facts_.format = format.Name();
    facts_.srgb = format.srgb;
    std::vector<std::vector<Image>>& chains = surfaces_.chains;
    for (std::vector<Image>& chain : chains)
      chain = Levels(std::move(chain), settings_.Bool("mips"));
    facts_.mips = LevelsKept(settings_, chains[0].size());
    std::vector<Image> last_first;
    for (size_t level = 0; level < facts_.mips; ++level) {
      for (size_t i = chains.size(); i-- > 0;) last_first.push_back(std::move(chains[i][level]));
    }
    Bytes out = Ktx2Head(format, storage.size, surfaces_.shape, facts_.mips);
    const Effort effort{QualityOf(settings_), settings_.Number("rdo")};
    DB_TRY(AppendLevels(std::move(last_first), format, effort, job_.threads, out));
    return out;
  }

  // One image of them all, from the top down.
  Image WebStrip() {
    Image strip = std::move(Levels(std::move(surfaces_.chains[0]), false)[0]);
    for (size_t i = 1; i < surfaces_.chains.size(); ++i) {
      strip.pixels += Levels(std::move(surfaces_.chains[i]), false)[0].pixels;
      strip.size.height += facts_.size.height;
    }
    return strip;
  }

  ImageSize SizeForWeb() const {
    const auto max_side = static_cast<uint32_t>(settings_.Int("max_size"));
    const ImageSize size = FitWithin(
        surfaces_.first().size, max_side == 0 ? kMaxWebpSide : std::min(max_side, kMaxWebpSide));
    const auto tallest = static_cast<uint32_t>(kMaxWebpSide / surfaces_.chains.size());
    if (size.height <= tallest) return size;
    return {std::max(size.width * tallest / size.height, 1U), tallest};
  }

  Result<Bytes> WriteForWeb() {
    const ImageKind kind = SniffImage(source_);
    const std::string& suffix = job_.source().suffix;
    facts_.format = kind == ImageKind::kHdr ? "hdr" : kind == ImageKind::kExr ? "exr" : "webp";
    if (facts_.format != (suffix == "hdr" || suffix == "exr" ? suffix : "webp")) {
      return Error(codes::kTextureFormat,
                   facts_.format != "webp"
                       ? "this is an HDR image, which a web target keeps in its format"
                       : "this is no HDR image, but a web target would name it as one",
                   "give the file the suffix of its format");
    }
    facts_.size = SizeForWeb();
    const bool is_whole = facts_.size == surfaces_.first().size;
    if (facts_.format == "webp") {
      facts_.srgb = MeaningOf(settings_) == Meaning::kColor;
      return is_whole && IsPlainWebp(source_) ? source_ : WriteWebp();
    }
    if (is_whole) return source_;
    if (kind == ImageKind::kHdr) return EncodeRadiance(WebStrip());
    return EncodeExr(WebStrip(), MeaningOf(settings_));
  }

  Result<Bytes> WriteWebp() {
    const bool exact = !settings_.Bool("compress");
    if (surfaces_.first().hdr) {
      warnings_.push_back(Warning(codes::kTextureRange,
                                  "WebP keeps only the values from 0 to 1 of this HDR image",
                                  "use a .hdr or .exr file on its own, which stays as it is"));
      ForEachImage([&](Image& image) { image = ClipToBytes(image, facts_.srgb); });
    }
    if (surfaces_.first().deep && exact && !facts_.srgb) {
      warnings_.push_back(Warning(codes::kTextureRange, "WebP keeps 8 of the image's 16 bits",
                                  "give it type = \"Raw\" in a rule"));
    }
    ForEachImage(NarrowToBytes);
    const bool composed = job_.files.size() > 1;
    uint64_t source_bytes = 0;
    bool lossy = facts_.srgb || !composed;
    for (const InputFile& file : std::span(job_.files).subspan(composed ? 1 : 0)) {
      source_bytes += file.bytes.size();
      lossy &= IsLossy(file.bytes);
    }
    // Lossy WebP shares detail between channels, which suits colour alone.
    const Loss loss = exact         ? Loss::kNone
                      : lossy       ? Loss::kAsSource
                      : facts_.srgb ? Loss::kUnseen
                                    : Loss::kNone;
    return EncodeWebp(WebStrip(), loss, QualityOf(settings_), source_bytes);
  }

  const Job& job_;
  const Bytes& source_;
  const std::string_view family_;
  Settings settings_;
  Surfaces surfaces_;
  TextureFacts facts_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

Result<CompileOutput> CompileTexture(const Job& job) { return TextureJob(job).Run(); }

}  // namespace databuild::texture
