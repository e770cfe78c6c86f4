#include "builders/texture/format.h"

#include <fmt/core.h>

namespace databuild::texture {
namespace {

struct EncodingTraits {
  std::string_view name;
  uint32_t block_bytes;
};

// Indexed by Encoding.
constexpr std::array<EncodingTraits, 9> kTraits = {{{"rgba8", 4},
                                                    {"rgba16f", 8},
                                                    {"bc1", 8},
                                                    {"bc3", 16},
                                                    {"bc4", 8},
                                                    {"bc5", 16},
                                                    {"bc7", 16},
                                                    {"astc", 16},
                                                    {"astc_hdr", 16}}};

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

Result<TextureFormat> ChooseFormat(const Job& job, bool hdr, bool has_alpha,
                                   std::vector<Diagnostic>& warnings) {
  const Settings& settings = job.settings;
  const std::string_view family = job.options.String("texture");
  const bool srgb =
      !hdr && !settings.Bool("normal_map") && settings.String("color_space") == "srgb";
  if (family == "rgba" || !settings.Bool("compress")) {
    return TextureFormat{hdr ? Encoding::kRgba16F : Encoding::kRgba8, srgb};
  }
  if (family == "astc") {
    return TextureFormat{hdr ? Encoding::kAstcHdr : Encoding::kAstc, srgb,
                         AstcBlock(settings.String("astc_block"))};
  }
  DB_ASSIGN(const Encoding encoding, ChooseBc(settings, hdr, has_alpha, warnings));
  if (encoding == Encoding::kRgba16F) return TextureFormat{encoding};
  const bool has_srgb_form = encoding != Encoding::kBc4 && encoding != Encoding::kBc5;
  return TextureFormat{encoding, srgb && has_srgb_form, {4, 4}};
}

}  // namespace databuild::texture
