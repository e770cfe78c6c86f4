#include "builders/texture/format.h"

#include <fmt/core.h>

#include "builders/texture/mips.h"

namespace databuild::texture {
namespace {

constexpr ImageSize kBcBlock = {4, 4};
// Up to here a pixel may be a palette's cell, and the bytes hardly count.
constexpr uint64_t kMostPixelsUnstretched = 64 * 64;

struct EncodingTraits {
  std::string_view name;
  uint32_t block_bytes;
};

// Indexed by Encoding.
constexpr std::array<EncodingTraits, 10> kTraits = {{{"rgba8", 4},
                                                     {"rgba16f", 8},
                                                     {"bc1", 8},
                                                     {"bc3", 16},
                                                     {"bc4", 8},
                                                     {"bc5", 16},
                                                     {"bc7", 16},
                                                     {"astc", 16},
                                                     {"astc_hdr", 16},
                                                     {"rgba16", 8}}};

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
  for (const Encoding chosen :
       {Encoding::kBc1, Encoding::kBc3, Encoding::kBc4, Encoding::kBc5, Encoding::kBc7}) {
    const std::string_view name = TraitsOf(chosen).name;
    if (settings.String("format") != name) continue;
    if (!hdr && (!has_alpha || chosen == Encoding::kBc3 || chosen == Encoding::kBc7)) return chosen;
    return Error(codes::kTextureFormat,
                 fmt::format("texture.format = \"{}\" would lose the image's {}", name,
                             hdr ? "high dynamic range" : "alpha"),
                 hdr ? "set texture.format = \"auto\" for this file"
                     : "set texture.format = \"bc7\" for this file, or save it without alpha");
  }
  if (hdr) return Encoding::kRgba16F;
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

uint32_t TextureFormat::block_bytes() const { return TraitsOf(encoding).block_bytes; }

std::string TextureFormat::Name() const {
  const std::string name(TraitsOf(encoding).name);
  return is_astc() ? name + "_" + BlockName(block) : name;
}

bool IsSrgb(const Settings& settings, const Image& image) {
  return !image.hdr && !settings.Bool("normal_map") && settings.String("color_space") == "srgb";
}

Result<Storage> ChooseStorage(const Job& job, const Image& image, bool has_alpha,
                              std::vector<Diagnostic>& warnings) {
  const Settings& settings = job.settings;
  const std::string_view family = job.options.String("texture");
  const auto max_side = static_cast<uint32_t>(settings.Int("max_size"));
  const ImageSize size = FitWithin(image.size, max_side);
  const bool srgb = IsSrgb(settings, image);
  if (family == "rgba" || !settings.Bool("compress")) {
    const Encoding exact = image.hdr             ? Encoding::kRgba16F
                           : image.deep && !srgb ? Encoding::kRgba16
                                                 : Encoding::kRgba8;
    return Storage{{exact, srgb}, size};
  }
  if (family == "astc") {
    return Storage{{image.hdr ? Encoding::kAstcHdr : Encoding::kAstc, srgb,
                    AstcBlock(settings.String("astc_block"))},
                   size};
  }
  // WebGL and Direct3D 11 refuse a first level that is not whole blocks.
  const ImageSize whole = InWholeBlocks(size, max_side);
  const bool is_chosen = settings.String("format") != "auto";
  const bool stretches =
      is_chosen || (settings.Bool("stretch") && size.pixels() > kMostPixelsUnstretched);
  if (!image.hdr && whole != size && (!stretches || whole.pixels() == 0))
    return Storage{{Encoding::kRgba8, srgb}, size};
  DB_ASSIGN(const Encoding encoding, ChooseBc(settings, image.hdr, has_alpha, warnings));
  if (encoding == Encoding::kRgba16F) return Storage{{encoding}, size};
  if (whole != size && !settings.Bool("stretch")) {
    warnings.push_back(
        Warning(codes::kTextureStretched,
                fmt::format("{} needs whole blocks, so the image goes from {} to {}",
                            TraitsOf(encoding).name, BlockName(size), BlockName(whole)),
                "make its sides multiples of 4, or set texture.stretch = true"));
  }
  const bool has_srgb_form = encoding != Encoding::kBc4 && encoding != Encoding::kBc5;
  return Storage{{encoding, srgb && has_srgb_form, kBcBlock}, whole};
}

}  // namespace databuild::texture
