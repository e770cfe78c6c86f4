#include "builders/texture/texture_builder.h"

#include <charconv>
#include <new>

#include "builders/image_uses.h"
#include "builders/texture/compile.h"
#include "builders/texture/composed/composition.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/format.h"
#include "builders/texture/web.h"
#include "core/json_limit.h"

namespace databuild {
namespace texture {
namespace {

BuilderInfo MakeInfo() {
  std::vector<std::string> blocks(kAstcBlocks.size());
  std::transform(kAstcBlocks.begin(), kAstcBlocks.end(), blocks.begin(), BlockName);
  return {
      .type = "Texture",
      .type_id = kTextureType,
      .suffixes = {"png", "jpg", "jpeg", "tga", "bmp", "psd", "tif", "tiff", "webp", "hdr", "exr",
                   "dds", "ktx2", std::string(kCompositionSuffix)},
      .output_suffix = "ktx2",
      .settings = {{"mips", true},
                   {"max_mips", int64_t{0}, {}, 0, std::bit_width(kMaxImageSide)},
                   {"color_space", "auto", {"auto", "srgb", "linear"}},
                   {"normal_map", false},
                   {"alpha", "auto", {"auto", "coverage", "data"}},
                   {"alpha_cutoff", 0.0, {}, 0, 1},
                   {"stretch", false},
                   {"max_size", int64_t{0}, {}, 0, kMaxImageSide},
                   {"compress", true},
                   {"format", "auto", {"auto", "bc1", "bc3", "bc4", "bc5", "bc6h", "bc7"}},
                   {"quality", "medium", {"fast", "medium", "thorough"}},
                   {"rdo", 0.0, {}, 0, 6},
                   {"astc_block", "4x4", blocks}},
      .versions = {{"builder", "4"},
                   {"lcms2", DATABUILD_LCMS_VERSION},
                   {"libexif", DATABUILD_EXIF_VERSION},
                   {"libjpeg", JpegLibraryVersion()},
                   {"libpng", PngLibraryVersion()},
                   {"libwebp", WebpLibraryVersion()},
                   {"openexr", DATABUILD_OPENEXR_VERSION},
                   {"stb_image", DATABUILD_STB_IMAGE_VERSION}},
      .scans = true,
      .isolated = true,
      .facts = {"width", "height", "mips", "format", "normal_map", "has_alpha", "color_space",
                "faces", "layers"},
      .distributable = true,
      .has_uses = true,
      .derives = true,
      .shared_suffixes = {"webp"},
      .scanned_suffixes = {std::string(kCompositionSuffix)},
      .size_limits = {{"json", kMaxJsonBytes}},
      .text_suffixes = {"json"},
  };
}

// The peak of the builder's process and the engine's together. The settings are not known, so this
// is for the largest output, `compress = false`; decoding and compressing take less.
uint64_t PeakMemory(uint64_t file_bytes, uint64_t pixels, bool wide, std::string_view family) {
  // Each process holds the file and the output once.
  constexpr uint64_t kProcesses = 2;
  constexpr uint64_t kMostThatMallocKeeps = uint64_t{64} << 20;
  // The lossless encoder's tables.
  constexpr uint64_t kWebpBytesPerPixel = 40;
  // Two contexts of the largest block size.
  constexpr uint64_t kAstcContexts = uint64_t{32} << 20;
  const uint64_t image = pixels * (wide ? 8 : 4);
  const uint64_t with_mips = image + image / 3;
  if (family == "web") return file_bytes * kProcesses + image + pixels * kWebpBytesPerPixel;
  return (file_bytes + with_mips) * kProcesses + image / 3 + std::min(image, kMostThatMallocKeeps) +
         (family == "astc" ? kAstcContexts : 0);
}

class TextureBuilder final : public Builder {
 public:
  TextureBuilder() : Builder(MakeInfo()) {}

  Settings Options(const Target& target, Environment) const override {
    Settings options;
    options.Set("texture", target.texture);
    // Not among the versions, so that another astcenc leaves other targets' keys alone.
    if (target.texture == "astc") options.Set("astcenc", std::string(DATABUILD_ASTCENC_VERSION));
    return options;
  }

  std::string OutputSuffix(const Settings& options) const override {
    return ImageSuffix(options.String("texture"));
  }

  // Every use samples by UVs, which a stretched image keeps.
  Settings DefaultsFor(std::string_view use, const Settings& chosen) const override {
    Settings defaults;
    defaults.Set("stretch", true);
    if (use == kDataUse || use == kNormalUse) defaults.Set("color_space", "linear");
    if (use == kNormalUse && chosen.String("color_space") != "srgb")
      defaults.Set("normal_map", true);
    if (chosen.Bool("normal_map") || chosen.String("color_space") == "linear") return defaults;
    if (use == kBlendUse || use == kColorUse || use.starts_with(kCutoutUse))
      defaults.Set("color_space", "srgb");
    if (use == kColorUse || (use == kDataUse && chosen.String("color_space") == "srgb"))
      defaults.Set("alpha", "data");
    if (use.starts_with(kCutoutUse)) {
      int least = 0;
      std::from_chars(use.data() + kCutoutUse.size(), use.data() + use.size(), least);
      defaults.Set("alpha_cutoff", least / 255.0);
    }
    return defaults;
  }

  bool Recognizes(std::string_view, ByteView head) const override { return !IsAnimatedWebp(head); }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    if (input.suffix != kCompositionSuffix) return ScanOutput{};
    return ScanComposition(input.bytes);
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    return RewriteComposition(input.bytes, renames);
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    if (const std::string wanted(job.options.String("astcenc"));
        !wanted.empty() && wanted != DATABUILD_ASTCENC_VERSION) {
      return Error(
          codes::kFarmJob,
          "the job needs astcenc " + wanted + ", and the worker has " DATABUILD_ASTCENC_VERSION,
          "give the worker the same build of DataBuild");
    }
    try {
      return CompileTexture(job);
    } catch (const std::bad_alloc&) {
      return Error(codes::kTextureMemory, "there is not enough memory for the image",
                   "build with fewer jobs (-j), or scale the image down");
    }
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings& options) const override {
    // A JPEG whose size lies past the head has about two bits a pixel. So may a composition's.
    const std::optional<ImageSize> peeked = PeekImageSize(head);
    uint64_t pixels = peeked ? peeked->pixels() : size * 4;
    const ImageKind kind = SniffImage(head);
    const bool wide = kind == ImageKind::kHdr || kind == ImageKind::kExr || IsDeepPng(head);
    // These are held as planes too, and may have 16 bits.
    const bool planar = kind == ImageKind::kPsd || kind == ImageKind::kTiff;
    if (pixels > kMaxPixels) pixels = peeked ? 0 : kMaxPixels;
    const std::string_view family = options.String("texture");
    const uint64_t nanoseconds_per_pixel = family == "rgba" ? 20 : family == "bc" ? 200 : 2000;
    return {.microseconds = 20 + pixels * nanoseconds_per_pixel / 1000,
            .memory_bytes = PeakMemory(size, pixels, wide || planar, family)};
  }
};

}  // namespace
}  // namespace texture

std::unique_ptr<Builder> MakeTextureBuilder() {
  return std::make_unique<texture::TextureBuilder>();
}

}  // namespace databuild
