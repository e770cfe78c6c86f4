#pragma once
#include <array>
#include <string>
#include <vector>

#include "builders/job.h"
#include "builders/texture/image.h"
#include "core/result.h"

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
  kRgba16
};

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
  uint32_t block_bytes() const;
  uint64_t BytesFor(ImageSize size) const { return InBlocks(size, block).pixels() * block_bytes(); }
  /// The `format` fact: "bc1", "astc_4x4".
  std::string Name() const;
  bool operator==(const TextureFormat&) const = default;
};

/// How an image is stored, and at what size.
struct Storage {
  TextureFormat format;
  ImageSize size;
};

bool IsSrgb(const Settings& settings, const Image& image);

/// For a KTX2 target, from the job's settings. An error when a chosen format cannot hold the image.
Result<Storage> ChooseStorage(const Job& job, const Image& image, bool has_alpha,
                              std::vector<Diagnostic>& warnings);

}  // namespace databuild::texture
