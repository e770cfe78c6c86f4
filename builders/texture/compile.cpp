#include "builders/texture/compile.h"

#include <cmath>

#include "builders/texture/compress.h"
#include "builders/texture/coverage.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/ktx2.h"
#include "builders/texture/mips.h"
#include "builders/texture/web.h"

namespace databuild::texture {
namespace {

Quality QualityOf(const Settings& settings) {
  const std::string_view name = settings.String("quality");
  return name == "fast"       ? Quality::kFast
         : name == "thorough" ? Quality::kThorough
                              : Quality::kMedium;
}

class TextureJob {
 public:
  explicit TextureJob(const Job& job) : job_(job), settings_(job.settings) {}

  Result<CompileOutput> Run() {
    DB_ASSIGN(image_, DecodeImage(job_.source().bytes, warnings_));
    has_alpha_ = HasAlpha(image_);
    normal_map_ = settings_.Bool("normal_map") && !image_.hdr;
    DB_TRY(job_.options.String("texture") == "web" ? WriteForWeb() : WriteKtx2());
    for (Diagnostic& warning : warnings_) output_.diagnostics.push_back({std::move(warning)});
    return std::move(output_);
  }

 private:
  std::vector<Image> Levels(ImageSize top, bool srgb, bool mips) {
    const std::string_view alpha = settings_.String("alpha");
    const auto cutoff = static_cast<uint8_t>(
        has_alpha_ && !image_.deep ? std::ceil(settings_.Number("alpha_cutoff") * 255 - 1e-6) : 0);
    const Content content{normal_map_ ? Content::Color::kNormals
                          : srgb      ? Content::Color::kSrgb
                                      : Content::Color::kLinear,
                          alpha == "auto" ? srgb || cutoff > 0 : alpha == "coverage"};
    const double coverage = cutoff > 0 ? CoverageOf(image_, cutoff) : 0;
    const ImageSize source = image_.size;
    std::vector<Image> levels = MakeLevels(std::move(image_), top, content, mips, job_.threads);
    for (Image& level : levels) {
      if (cutoff > 0 && level.size != source) RestoreCoverage(level, cutoff, coverage);
    }
    return levels;
  }

  void SetFacts(ImageSize size, size_t levels, const std::string& format, bool srgb) {
    Settings& facts = output_.facts;
    facts.Set("width", int64_t{size.width});
    facts.Set("height", int64_t{size.height});
    facts.Set("mips", static_cast<int64_t>(levels));
    facts.Set("format", format);
    facts.Set("normal_map", normal_map_);
    facts.Set("has_alpha", has_alpha_);
    facts.Set("color_space", srgb ? "srgb" : "linear");
  }

  Status WriteKtx2() {
    DB_ASSIGN(const Storage storage, ChooseStorage(job_, image_, has_alpha_, warnings_));
    const TextureFormat& format = storage.format;
    if (format.encoding != Encoding::kRgba16) NarrowToBytes(image_);
    has_alpha_ &= format.encoding != Encoding::kBc5;
    std::vector<Image> levels = Levels(storage.size, format.srgb, settings_.Bool("mips"));
    SetFacts(storage.size, levels.size(), format.Name(), format.srgb);
    output_.bytes = Ktx2Head(format, levels);
    return AppendLevels(std::move(levels), format, QualityOf(settings_), job_.threads,
                        output_.bytes);
  }

  // A file's name must be known from its source's, and must say what it holds.
  Status CheckSuffixForWeb() const {
    if (image_.hdr == (job_.source().suffix == "hdr")) return {};
    return Error(codes::kTextureFormat,
                 image_.hdr ? "this is an HDR image, which a web target keeps as one"
                            : "this is no HDR image, but a web target would name it as one",
                 "give the file the suffix of its format");
  }

  Status WriteForWeb() {
    DB_TRY(CheckSuffixForWeb());
    const Bytes& source = job_.source().bytes;
    const bool srgb = IsSrgb(settings_, image_);
    const auto max_side = static_cast<uint32_t>(settings_.Int("max_size"));
    const ImageSize size =
        FitWithin(image_.size, max_side == 0 ? kMaxWebpSide : std::min(max_side, kMaxWebpSide));
    SetFacts(size, 1, image_.hdr ? "hdr" : "webp", srgb);
    if (image_.hdr) {
      output_.bytes = size == image_.size ? source : EncodeRadiance(Levels(size, false, false)[0]);
      return {};
    }
    const bool exact = !settings_.Bool("compress");
    if (image_.deep && exact && !srgb) {
      warnings_.push_back(Warning(codes::kTextureRange, "WebP keeps 8 of the image's 16 bits",
                                  "give it type = \"Raw\" in a rule"));
    }
    NarrowToBytes(image_);
    // Lossy WebP shares detail between channels, which suits colour alone.
    const Loss loss = exact                                    ? Loss::kNone
                      : SniffImage(source) == ImageKind::kJpeg ? Loss::kAsSource
                      : srgb                                   ? Loss::kUnseen
                                                               : Loss::kNone;
    DB_ASSIGN(output_.bytes,
              EncodeWebp(Levels(size, srgb, false)[0], loss, QualityOf(settings_), source.size()));
    return {};
  }

  const Job& job_;
  const Settings& settings_;
  Image image_;
  bool has_alpha_ = false;
  bool normal_map_ = false;
  std::vector<Diagnostic> warnings_;
  CompileOutput output_;
};

}  // namespace

Result<CompileOutput> CompileTexture(const Job& job) { return TextureJob(job).Run(); }

}  // namespace databuild::texture
