#include "builders/texture/containers/container.h"

#include <fmt/core.h>

#include "builders/texture/codecs.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"

namespace databuild::texture {
namespace {

Result<Image> DecodeSurface(ByteView bytes, const TextureFormat& format, ImageSize size) {
  if (format.is_astc()) return DecompressAstc(bytes, format, size);
  if (format.is_compressed()) return DecompressBc(bytes, format, size);
  return Image{size, format.is_hdr(), Bytes(bytes), format.encoding == Encoding::kRgba16};
}

// BC7 and ASTC encoders leave an alpha of 254 in images that have none.
void RoundToOpaque(Surfaces& surfaces) {
  for (const std::vector<Image>& chain : surfaces.chains) {
    for (size_t at = 3; at < chain[0].pixels.size(); at += 4) {
      if (chain[0].Row(0)[at] < 254) return;
    }
  }
  for (std::vector<Image>& chain : surfaces.chains) {
    for (Image& image : chain) {
      for (size_t at = 3; at < image.pixels.size(); at += 4) image.pixels[at] = '\xFF';
    }
  }
}

}  // namespace

bool IsContainer(ByteView bytes) {
  return SniffImage(bytes) == ImageKind::kDds || SniffImage(bytes) == ImageKind::kKtx2;
}

Result<Container> ReadContainer(ByteView bytes) {
  DB_ASSIGN(const ImageSize size, CheckedSize(bytes));
  return SniffImage(bytes) == ImageKind::kDds ? ReadDds(bytes, size) : ReadKtx2(bytes, size);
}

Status CheckShape(const Container& container, size_t levels, std::string_view kind) {
  const ImageSize size = container.size;
  const Shape shape = container.shape;
  const bool is_cube = shape.faces == kCubeFaces && size.width == size.height && shape.depth == 0;
  if (shape.faces != 1 && !is_cube) return Corrupt(kind, "a cube needs six square faces");
  if (std::cmp_greater(levels, std::bit_width(std::max({size.width, size.height, shape.depth}))))
    return Corrupt(kind, "it has more mips than its size allows");
  // Each alone first, since their product may overflow.
  DB_TRY(CheckLimits(size, false, std::max(shape.layers, shape.depth)));
  return CheckLimits(size, container.format.is_hdr(), shape.images());
}

Bytes ExpandPixels(ByteView pixels, const PixelMasks& masks, bool deep) {
  const uint64_t full = deep ? 0xFFFF : 0xFF;
  Bytes out;
  out.reserve(pixels.size() / masks.bytes * (deep ? 8 : 4));
  for (size_t at = 0; at < pixels.size(); at += masks.bytes) {
    uint32_t pixel = 0;
    std::memcpy(&pixel, &pixels[at], masks.bytes);
    for (size_t c = 0; c < 4; ++c) {
      const uint32_t mask = masks.rgba[c];
      const uint64_t value = mask != 0 ? ((pixel & mask) * full + mask / 2) / mask
                             : c == 3  ? full
                                       : 0;
      out += static_cast<char>(value);
      if (deep) out += static_cast<char>(value >> 8);
    }
  }
  return out;
}

Result<Surfaces> DecodeContainer(Container container, bool mips,
                                 std::vector<Diagnostic>& warnings) {
  if (container.foreign) {
    return Error(codes::kTextureFormat,
                 fmt::format("this KTX2 file, of the format {}, can only be passed on as it is",
                             container.foreign->name),
                 "name it .ktx2 and use it on its own, or use the image that it was made from");
  }
  Surfaces surfaces{container.shape};
  surfaces.chains.resize(container.shape.images());
  if (container.shape.depth > 0) surfaces.shape = {.layers = container.shape.depth};
  if (container.shape.depth > 0 || !mips) container.levels.resize(1);
  HalfRange range;
  for (size_t level = 0; level < container.levels.size(); ++level) {
    const ImageSize size = LevelSize(container.size, level);
    const size_t length = container.format.BytesFor(size);
    const Bytes stored = std::move(container.levels[level]);
    for (size_t i = 0; i < surfaces.chains.size(); ++i) {
      DB_ASSIGN(Image image,
                DecodeSurface(ByteView(stored).substr(i * length, length), container.format, size));
      for (size_t at = 0; image.hdr && at < image.pixels.size(); at += 2)
        StoreRaw(image.pixels, at, range.Fit(FromStoredHalf(LoadRaw<uint16_t>(image.pixels, at))));
      surfaces.chains[i].push_back(std::move(image));
    }
  }
  range.WarnIfClamped(warnings);
  const Encoding encoding = container.format.encoding;
  if (encoding == Encoding::kBc7 || encoding == Encoding::kAstc) RoundToOpaque(surfaces);
  return surfaces;
}

Result<Image> DecodeArea(const Container& container, size_t level, size_t image, Area area) {
  const TextureFormat& format = container.format;
  const ImageSize block = format.block;
  const ImageSize all = InBlocks(LevelSize(container.size, level), block);
  const ImageSize margin = {area.left % block.width, area.top % block.height};
  const ImageSize taken =
      InBlocks({margin.width + area.size.width, margin.height + area.size.height}, block);
  Bytes blocks;
  for (size_t row = 0; row < taken.height; ++row) {
    const size_t first =
        (image * all.height + area.top / block.height + row) * all.width + area.left / block.width;
    blocks.append(container.levels[level], first * format.block_bytes(),
                  size_t{taken.width} * format.block_bytes());
  }
  DB_ASSIGN(
      const Image whole,
      DecodeSurface(blocks, format, {taken.width * block.width, taken.height * block.height}));
  Image cut = Image::Blank(area.size, whole.hdr, whole.deep);
  for (uint32_t y = 0; y < area.size.height; ++y) {
    std::memcpy(cut.Row(y), whole.Row(margin.height + y) + margin.width * cut.pixel_bytes(),
                cut.row_bytes());
  }
  return cut;
}

}  // namespace databuild::texture
