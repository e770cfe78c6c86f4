#include "builders/texture/format.h"

#include <fmt/core.h>

#include "builders/texture/depth.h"
#include "builders/texture/mips.h"

namespace databuild::texture {
namespace {

// Up to here a pixel may be a palette's cell, and the bytes hardly count.
constexpr uint64_t kMostPixelsUnstretched = 64 * 64;

enum class Range : uint8_t { kLinear, kLinearOrSrgb, kHdr };

struct EncodingTraits {
  std::string_view name;
  uint32_t block_bytes;
  Range range;
};

// Indexed by Encoding.
constexpr std::array<EncodingTraits, 16> kTraits = {{{"rgba8", 4, Range::kLinearOrSrgb},
                                                     {"rgba16f", 8, Range::kHdr},
                                                     {"bc1", 8, Range::kLinearOrSrgb},
                                                     {"bc3", 16, Range::kLinearOrSrgb},
                                                     {"bc4", 8, Range::kLinear},
                                                     {"bc5", 16, Range::kLinear},
                                                     {"bc7", 16, Range::kLinearOrSrgb},
                                                     {"astc", 16, Range::kLinearOrSrgb},
                                                     {"astc_hdr", 16, Range::kHdr},
                                                     {"rgba16", 8, Range::kLinear},
                                                     {"bc6h", 16, Range::kHdr},
                                                     {"bc1", 8, Range::kLinearOrSrgb},
                                                     {"bc2", 16, Range::kLinearOrSrgb},
                                                     {"bc4_signed", 8, Range::kLinear},
                                                     {"bc5_signed", 16, Range::kLinear},
                                                     {"bc6h_signed", 16, Range::kHdr}}};

const EncodingTraits& TraitsOf(Encoding encoding) {
  return kTraits.at(static_cast<size_t>(encoding));
}

ImageSize AstcBlock(std::string_view name) {
  for (const ImageSize block : kAstcBlocks) {
    if (BlockName(block) == name) return block;
  }
  return kAstcBlocks.front();
}

Result<Encoding> ChooseBc(const Settings& settings, bool hdr, bool has_alpha,
                          std::vector<Diagnostic>& warnings) {
  for (const Encoding chosen : {Encoding::kBc1, Encoding::kBc3, Encoding::kBc4, Encoding::kBc5,
                                Encoding::kBc6h, Encoding::kBc7}) {
    const std::string_view name = TraitsOf(chosen).name;
    if (settings.String("format") != name) continue;
    const bool has_range = hdr == (chosen == Encoding::kBc6h);
    if (has_range && (!has_alpha || chosen == Encoding::kBc3 || chosen == Encoding::kBc7))
      return chosen;
    return Error(codes::kTextureFormat,
                 fmt::format("texture.format = \"{}\" {}", name,
                             has_range ? "would lose the image's alpha"
                             : hdr     ? "would lose the image's high dynamic range"
                                       : "is for HDR images, and this is none"),
                 hdr || !has_range
                     ? "set texture.format = \"auto\" for this file"
                     : "set texture.format = \"bc7\" for this file, or save it without alpha");
  }
  if (hdr) return has_alpha ? Encoding::kRgba16F : Encoding::kBc6h;
  if (!settings.Bool("normal_map")) return has_alpha ? Encoding::kBc3 : Encoding::kBc1;
  if (has_alpha) {
    warnings.push_back(
        Warning(codes::kTextureAlphaDropped, "the normal map has alpha, which BC5 does not store",
                "set texture.format = \"bc7\" to keep it, or save it without alpha"));
  }
  return Encoding::kBc5;
}

// No smaller than `size`, unless `max_side` demands it.
ImageSize InWholeBlocks(ImageSize size, uint32_t max_side) {
  const auto whole = [&](uint32_t side) {
    const uint32_t up = (side + kBcBlock.width - 1) / kBcBlock.width * kBcBlock.width;
    return max_side != 0 && up > max_side ? up - kBcBlock.width : up;
  };
  return {whole(size.width), whole(size.height)};
}

}  // namespace

std::string BlockName(ImageSize block) { return fmt::format("{}x{}", block.width, block.height); }

ImageSize InBlocks(ImageSize size, ImageSize block) {
  return {(size.width + block.width - 1) / block.width,
          (size.height + block.height - 1) / block.height};
}

bool IsWholeBlocks(ImageSize size) { return InWholeBlocks(size, 0) == size; }

TextureFormat FormatOf(Encoding encoding) {
  return {encoding, false,
          TraitsOf(encoding).name.starts_with("rgba") ? ImageSize{1, 1} : kBcBlock};
}

std::vector<TextureFormat> AllFormats() {
  std::vector<TextureFormat> all;
  for (size_t i = 0; i < kTraits.size(); ++i) {
    const TextureFormat format = FormatOf(static_cast<Encoding>(i));
    std::vector<ImageSize> blocks = {format.block};
    if (format.is_astc()) blocks.assign(kAstcBlocks.begin(), kAstcBlocks.end());
    for (const ImageSize block : blocks) {
      all.push_back({format.encoding, false, block});
      if (format.has_srgb_form()) all.push_back({format.encoding, true, block});
    }
  }
  return all;
}

bool TextureFormat::is_hdr() const { return TraitsOf(encoding).range == Range::kHdr; }

bool TextureFormat::has_srgb_form() const {
  return TraitsOf(encoding).range == Range::kLinearOrSrgb;
}

uint32_t TextureFormat::block_bytes() const { return TraitsOf(encoding).block_bytes; }

std::string TextureFormat::Name() const {
  const std::string name(TraitsOf(encoding).name);
  return is_astc() ? name + "_" + BlockName(block) : name;
}

Meaning MeaningOf(const Settings& settings) {
  return !settings.Bool("normal_map") && settings.String("color_space") == "srgb" ? Meaning::kColor
                                                                                  : Meaning::kData;
}

bool IsSrgb(const Settings& settings, const Image& image) {
  return !image.hdr && MeaningOf(settings) == Meaning::kColor;
}

uint8_t CutoffOf(const Settings& settings, const Image& image) {
  if (image.deep || image.hdr) return 0;
  return static_cast<uint8_t>(std::ceil(settings.Number("alpha_cutoff") * 255 - 1e-6));
}

Content ContentOf(const Settings& settings, const Image& image, bool srgb, bool has_alpha) {
  const std::string_view alpha = settings.String("alpha");
  const bool is_light = image.hdr && MeaningOf(settings) == Meaning::kColor;
  const bool covers = srgb || (has_alpha && (is_light || CutoffOf(settings, image) > 0));
  return {settings.Bool("normal_map") && !image.hdr ? Content::Color::kNormals
          : srgb                                    ? Content::Color::kSrgb
                                                    : Content::Color::kLinear,
          alpha == "auto" ? covers : alpha == "coverage"};
}

Result<Storage> ChooseStorage(const Settings& settings, std::string_view family,
                              const Surfaces& surfaces, bool has_alpha,
                              std::vector<Diagnostic>& warnings) {
  const Image& image = surfaces.first();
  const auto max_side = static_cast<uint32_t>(settings.Int("max_size"));
  const ImageSize size = FitWithin(image.size, max_side);
  const bool srgb = IsSrgb(settings, image);
  const bool is_chosen = family == "bc" && settings.String("format") != "auto";
  const Encoding exact = image.hdr             ? Encoding::kRgba16F
                         : image.deep && !srgb ? Encoding::kRgba16
                                               : Encoding::kRgba8;
  const auto exceeds = [](const std::vector<Image>& chain) { return ExceedsBlockRange(chain[0]); };
  if (family == "rgba" || !settings.Bool("compress") ||
      (!is_chosen && std::ranges::any_of(surfaces.chains, exceeds)))
    return Storage{{exact, srgb}, size};
  if (family == "astc") {
    return Storage{{image.hdr ? Encoding::kAstcHdr : Encoding::kAstc, srgb,
                    AstcBlock(settings.String("astc_block"))},
                   size};
  }
  const ImageSize whole = InWholeBlocks(size, max_side);
  // A cube is sampled by direction, so its size is free.
  const bool is_cube = surfaces.shape.faces == kCubeFaces;
  const bool stretches =
      is_chosen || is_cube || (settings.Bool("stretch") && size.pixels() > kMostPixelsUnstretched);
  if (whole != size && (!stretches || whole.pixels() == 0))
    return Storage{{image.hdr ? Encoding::kRgba16F : Encoding::kRgba8, srgb}, size};
  DB_ASSIGN(const Encoding encoding, ChooseBc(settings, image.hdr, has_alpha, warnings));
  if (encoding == Encoding::kRgba16F) return Storage{{encoding}, size};
  if (whole != size && !is_cube && !settings.Bool("stretch")) {
    warnings.push_back(
        Warning(codes::kTextureStretched,
                fmt::format("{} needs whole blocks, so the image goes from {} to {}",
                            TraitsOf(encoding).name, BlockName(size), BlockName(whole)),
                "make its sides multiples of 4, or set texture.stretch = true"));
  }
  return Storage{{encoding, srgb && TextureFormat{encoding}.has_srgb_form(), kBcBlock}, whole};
}

}  // namespace databuild::texture
