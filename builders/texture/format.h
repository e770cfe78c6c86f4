#pragma once
#include <array>
#include <string>
#include <vector>

#include "builders/texture/surfaces.h"
#include "builders/texture/texels.h"
#include "core/result.h"
#include "core/settings.h"

namespace databuild::texture {

enum class Encoding : uint8_t {
  kRgba8,
  kRgba16F,
  kBc1,
  kBc3,
  kBc4,
  kBc5,
  kBc7,
  kAstc,
  kAstcHdr,
  kRgba16,
  kBc6h,
  // Only sources have these.
  kBc1Alpha,
  kBc2,
  kBc4Signed,
  kBc5Signed,
  kBc6hSigned
};

inline constexpr ImageSize kBcBlock = {4, 4};

/// In the order of Vulkan's format numbers.
inline constexpr std::array<ImageSize, 14> kAstcBlocks = {{
    // clang-format off
    {4, 4}, {5, 4}, {5, 5}, {6, 5}, {6, 6}, {8, 5}, {8, 6}, {8, 8},
    {10, 5}, {10, 6}, {10, 8}, {10, 10}, {12, 10}, {12, 12},
    // clang-format on
}};

/// "6x5".
std::string BlockName(ImageSize block);

/// How many blocks it takes to cover `size`, across and down.
ImageSize InBlocks(ImageSize size, ImageSize block);

/// How a texture's pixels are stored.
struct TextureFormat {
  Encoding encoding = Encoding::kRgba8;
  bool srgb = false;
  /// The pixels that one block covers.
  ImageSize block = {1, 1};

  bool is_astc() const { return encoding == Encoding::kAstc || encoding == Encoding::kAstcHdr; }
  bool is_compressed() const { return block.pixels() > 1; }
  /// The targets whose GPUs take it: "bc", "astc", or empty for all.
  std::string_view family() const { return is_astc() ? "astc" : is_compressed() ? "bc" : ""; }
  bool is_hdr() const;
  bool has_srgb_form() const;
  uint32_t block_bytes() const;
  uint64_t BytesFor(ImageSize size) const { return InBlocks(size, block).pixels() * block_bytes(); }
  /// The `format` fact: "bc1", "astc_4x4".
  std::string Name() const;
  bool operator==(const TextureFormat&) const = default;
};

/// Linear, and for ASTC of 4x4.
TextureFormat FormatOf(Encoding encoding);
std::vector<TextureFormat> AllFormats();

/// WebGL and Direct3D 11 refuse a BC texture whose first level is not.
bool IsWholeBlocks(ImageSize size);

/// How an image is stored, and at what size.
struct Storage {
  TextureFormat format;
  ImageSize size;
};

// What the settings say of an image. `color_space` is not "auto".
Meaning MeaningOf(const Settings& settings);
bool IsSrgb(const Settings& settings, const Image& image);
/// The least alpha that a cut-out draws, or 0.
uint8_t CutoffOf(const Settings& settings, const Image& image);
Content ContentOf(const Settings& settings, const Image& image, bool srgb, bool has_alpha);

/// For a family of KTX2 targets. An error when a chosen format cannot hold the images.
Result<Storage> ChooseStorage(const Settings& settings, std::string_view family,
                              const Surfaces& surfaces, bool has_alpha,
                              std::vector<Diagnostic>& warnings);

}  // namespace databuild::texture
