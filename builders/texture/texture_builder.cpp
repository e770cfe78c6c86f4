#include "builders/texture/texture_builder.h"

#include <new>

#include "builders/texture/compress.h"
#include "builders/texture/decode.h"
#include "builders/texture/ktx2.h"
#include "builders/texture/mips.h"

namespace databuild {
namespace texture {
namespace {

BuilderInfo MakeInfo() {
  std::vector<std::string> blocks(kAstcBlocks.size());
  std::transform(kAstcBlocks.begin(), kAstcBlocks.end(), blocks.begin(), BlockName);
  return {
      .type = "Texture",
      .type_id = kTextureType,
      .suffixes = {"png", "jpg", "jpeg", "tga", "bmp", "hdr"},
      .output_suffix = "ktx2",
      .settings = {{"mips", true},
                   {"color_space", "srgb", {"srgb", "linear"}},
                   {"normal_map", false},
                   {"max_size", int64_t{0}, {}, 0, kMaxImageSide},
                   {"compress", true},
                   {"format", "auto", {"auto", "bc1", "bc3", "bc4", "bc5", "bc7"}},
                   {"quality", "medium", {"fast", "medium", "thorough"}},
                   {"astc_block", "4x4", blocks}},
      .versions = {{"builder", "1"},
                   {"astcenc", DATABUILD_ASTCENC_VERSION},
                   {"libjpeg", JpegLibraryVersion()},
                   {"libpng", PngLibraryVersion()},
                   {"libsquish", DATABUILD_SQUISH_VERSION},
                   {"stb_image", DATABUILD_STB_IMAGE_VERSION}},
      .isolated = true,
      .facts = {"width", "height", "mips", "format", "normal_map", "has_alpha", "color_space"},
      .distributable = true,
  };
}

bool HasAlpha(const Image& image) {
  if (image.hdr) return false;
  for (size_t at = 3; at < image.pixels.size(); at += 4) {
    if (image.pixels[at] != '\xFF') return true;
  }
  return false;
}

Quality QualityOf(const Settings& settings) {
  const std::string_view name = settings.String("quality");
  return name == "fast"       ? Quality::kFast
         : name == "thorough" ? Quality::kThorough
                              : Quality::kMedium;
}

Result<CompileOutput> CompileTexture(const Job& job) {
  std::vector<Diagnostic> warnings;
  DB_ASSIGN(Image image, DecodeImage(job.source().bytes, warnings));

  const bool has_alpha = HasAlpha(image);
  DB_ASSIGN(const TextureFormat format, ChooseFormat(job, image.hdr, has_alpha, warnings));
  const bool normal_map = job.settings.Bool("normal_map") && !image.hdr;
  const Content content = normal_map    ? Content::kNormals
                          : format.srgb ? Content::kSrgb
                                        : Content::kLinear;
  const ImageSize size = FitWithin(image.size, static_cast<uint32_t>(job.settings.Int("max_size")));
  std::vector<Image> levels =
      MakeLevels(std::move(image), size, content, job.settings.Bool("mips"), job.threads);
  const auto level_count = static_cast<int64_t>(levels.size());

  CompileOutput output{.bytes = Ktx2Head(format, levels)};
  DB_TRY(
      AppendLevels(std::move(levels), format, QualityOf(job.settings), job.threads, output.bytes));

  output.facts.Set("width", int64_t{size.width});
  output.facts.Set("height", int64_t{size.height});
  output.facts.Set("mips", level_count);
  output.facts.Set("format", format.Name());
  output.facts.Set("normal_map", normal_map);
  output.facts.Set("has_alpha", has_alpha && format.encoding != Encoding::kBc5);
  output.facts.Set("color_space", format.srgb ? "srgb" : "linear");
  for (Diagnostic& warning : warnings) output.diagnostics.push_back({std::move(warning)});
  return output;
}

// The peak of the builder's process and the engine's together. The settings are not known, so this
// is for the largest output, `compress = false`; decoding and compressing take less.
uint64_t PeakMemory(uint64_t file_bytes, uint64_t pixels, bool hdr, std::string_view family) {
  // Each process holds the file as a job and as a message.
  constexpr uint64_t kFileCopies = 4;
  // The output, the reply, and the reply again as it grows.
  constexpr uint64_t kOutputCopies = 3;
  constexpr uint64_t kMostThatMallocKeeps = uint64_t{64} << 20;
  // Two contexts of the largest block size.
  constexpr uint64_t kAstcContexts = uint64_t{32} << 20;
  const uint64_t image = pixels * (hdr ? 8 : 4);
  const uint64_t with_mips = image + image / 3;
  return file_bytes * kFileCopies + with_mips * kOutputCopies +
         std::min(image, kMostThatMallocKeeps) + (family == "astc" ? kAstcContexts : 0);
}

class TextureBuilder final : public Builder {
 public:
  TextureBuilder() : Builder(MakeInfo()) {}

  Settings Options(const Target& target, Environment) const override {
    Settings options;
    options.Set("texture", target.texture);
    return options;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    try {
      return CompileTexture(job);
    } catch (const std::bad_alloc&) {
      return Error(codes::kTextureMemory, "there is not enough memory for the image",
                   "build with fewer jobs (-j), or scale the image down");
    }
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings& options) const override {
    // A JPEG whose size lies past the head has about two bits a pixel.
    const std::optional<ImageSize> peeked = PeekImageSize(head);
    uint64_t pixels = peeked ? peeked->pixels() : size * 4;
    constexpr uint64_t kMaxPixels = uint64_t{kMaxImageSide} * kMaxImageSide;
    if (pixels > kMaxPixels) pixels = peeked ? 0 : kMaxPixels;
    const std::string_view family = options.String("texture");
    const uint64_t nanoseconds_per_pixel = family == "rgba" ? 40 : 2000;
    return {.microseconds = 20 + pixels * nanoseconds_per_pixel / 1000,
            .memory_bytes = PeakMemory(size, pixels, SniffImage(head) == ImageKind::kHdr, family)};
  }
};

}  // namespace
}  // namespace texture

std::unique_ptr<Builder> MakeTextureBuilder() {
  return std::make_unique<texture::TextureBuilder>();
}

}  // namespace databuild
