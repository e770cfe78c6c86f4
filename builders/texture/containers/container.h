// KTX2 and DDS files, whose pixels are in a GPU's format already.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "builders/texture/format.h"

namespace databuild::texture {

/// A KTX2 file that DataBuild can only pass on.
struct ForeignFormat {
  /// The `format` fact.
  std::string name;
  /// The targets whose GPUs take it: "bc", "astc", "none", or empty for all.
  std::string_view family;
  size_t levels = 1;
  bool has_alpha = false;
};

struct Container {
  ImageSize size;
  Shape shape;
  /// Its `srgb` is what a KTX2 file says. Few DDS files say, so each is taken for colour.
  TextureFormat format;
  /// In `format`, the largest first, each by layer and then face. Empty when the pixels are of
  /// a format that is not known.
  std::vector<Bytes> levels;
  std::optional<ForeignFormat> foreign;
  /// Only a foreign one may be.
  bool premultiplied = false;
};

struct Area {
  uint32_t left = 0;
  uint32_t top = 0;
  ImageSize size;
};

bool IsContainer(ByteView bytes);
/// The whole file is checked, and its sizes before anything is allocated.
Result<Container> ReadContainer(ByteView bytes);

/// A volume's slices become layers, without mips. An error for a foreign format.
Result<Surfaces> DecodeContainer(Container container, bool mips, std::vector<Diagnostic>& warnings);
/// Decodes only the blocks under `area`, which lies within an image that the container has.
Result<Image> DecodeArea(const Container& container, size_t level, size_t image, Area area);

// For ReadContainer. `size` is CheckedSize's.
Result<Container> ReadDds(ByteView bytes, ImageSize size);
Result<Container> ReadKtx2(ByteView bytes, ImageSize size);
Status CheckShape(const Container& container, size_t levels, std::string_view kind);

/// Pixels that are whole numbers, as each channel's bits among them.
struct PixelMasks {
  uint32_t bytes = 0;
  std::array<uint32_t, 4> rgba{};
};

/// As RGBA of 8 bits, or of 16 if `deep`. A colour without bits is 0, and alpha is opaque.
Bytes ExpandPixels(ByteView pixels, const PixelMasks& masks, bool deep);

}  // namespace databuild::texture
