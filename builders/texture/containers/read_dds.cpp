// Layouts and numbers are those of Direct3D's DDS_HEADER, DDS_HEADER_DXT10 and DXGI_FORMAT.
#include "builders/texture/containers/container.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"

namespace databuild::texture {
namespace {

struct DdsHeader {
  std::array<uint32_t, 6> magic_to_pitch;
  uint32_t depth;
  uint32_t levels;
  std::array<uint32_t, 12> reserved;
  uint32_t pixel_flags;
  std::array<char, 4> name;
  uint32_t pixel_bits;
  std::array<uint32_t, 4> masks;
  uint32_t caps;
  uint32_t shape_flags;
  std::array<uint32_t, 3> unused;
};
static_assert(sizeof(DdsHeader) == 128);

struct Dx10Header {
  uint32_t format;
  uint32_t dimension;
  uint32_t flags;
  uint32_t layers;
  uint32_t alpha_mode;
};

/// How a file's pixels lie, and what they become. With neither masks nor floats, they are that.
struct DdsPixels {
  Encoding encoding = Encoding::kRgba8;
  PixelMasks masks;
  uint32_t floats = 0;
  uint32_t float_bytes = 0;

  uint32_t pixel_bytes() const { return masks.bytes + floats * float_bytes; }
};

struct DxgiFormat {
  /// A typeless format and an sRGB one lie on either side of the plain one.
  uint32_t first;
  uint32_t last;
  /// What a file without the DX10 header has in its place, a name or Direct3D 9's number.
  std::array<ByteView, 2> names;
  DdsPixels pixels;
};

constexpr DxgiFormat kDxgiFormats[] = {
    {2, 2, {"t"}, {Encoding::kRgba16F, {}, 4, 4}},
    {6, 6, {}, {Encoding::kRgba16F, {}, 3, 4}},
    {10, 10, {"q"}, {Encoding::kRgba16F}},
    {11, 11, {"$"}, {Encoding::kRgba16}},
    {16, 16, {"s"}, {Encoding::kRgba16F, {}, 2, 4}},
    {24, 24, {}, {Encoding::kRgba16, {4, {0x3FF, 0xFFC00, 0x3FF00000, 0xC0000000}}}},
    {27, 29, {}, {Encoding::kRgba8}},
    {34, 34, {"p"}, {Encoding::kRgba16F, {}, 2, 2}},
    {35, 35, {}, {Encoding::kRgba16, {4, {0xFFFF, 0xFFFF0000}}}},
    {41, 41, {"r"}, {Encoding::kRgba16F, {}, 1, 4}},
    {49, 49, {}, {Encoding::kRgba8, {2, {0xFF, 0xFF00}}}},
    {54, 54, {"o"}, {Encoding::kRgba16F, {}, 1, 2}},
    {56, 56, {}, {Encoding::kRgba16, {2, {0xFFFF}}}},
    {61, 61, {}, {Encoding::kRgba8, {1, {0xFF}}}},
    {65, 65, {}, {Encoding::kRgba8, {1, {0, 0, 0, 0xFF}}}},
    {70, 72, {"DXT1"}, {Encoding::kBc1Alpha}},
    {73, 75, {"DXT3"}, {Encoding::kBc2}},
    {76, 78, {"DXT5"}, {Encoding::kBc3}},
    {79, 80, {"ATI1", "BC4U"}, {Encoding::kBc4}},
    {81, 81, {"BC4S"}, {Encoding::kBc4Signed}},
    {82, 83, {"ATI2", "BC5U"}, {Encoding::kBc5}},
    {84, 84, {"BC5S"}, {Encoding::kBc5Signed}},
    {85, 85, {}, {Encoding::kRgba8, {2, {0xF800, 0x7E0, 0x1F}}}},
    {86, 86, {}, {Encoding::kRgba8, {2, {0x7C00, 0x3E0, 0x1F, 0x8000}}}},
    {87, 87, {}, {Encoding::kRgba8, {4, {0xFF0000, 0xFF00, 0xFF, 0xFF000000}}}},
    {88, 88, {}, {Encoding::kRgba8, {4, {0xFF0000, 0xFF00, 0xFF}}}},
    {90, 91, {}, {Encoding::kRgba8, {4, {0xFF0000, 0xFF00, 0xFF, 0xFF000000}}}},
    {92, 93, {}, {Encoding::kRgba8, {4, {0xFF0000, 0xFF00, 0xFF}}}},
    {94, 95, {}, {Encoding::kBc6h}},
    {96, 96, {}, {Encoding::kBc6hSigned}},
    {97, 99, {}, {Encoding::kBc7}},
    {115, 115, {}, {Encoding::kRgba8, {2, {0xF00, 0xF0, 0xF, 0xF000}}}}};

std::optional<DdsPixels> MaskedPixels(const DdsHeader& header) {
  constexpr uint32_t kHasAlpha = 0x3;
  constexpr uint32_t kHasColor = 0x40;
  constexpr uint32_t kIsGrey = 0x20000;
  if ((header.pixel_flags & (kHasAlpha | kHasColor | kIsGrey)) == 0 || header.pixel_bits % 8 != 0 ||
      header.pixel_bits == 0 || header.pixel_bits > 32)
    return std::nullopt;
  PixelMasks masks{header.pixel_bits / 8, header.masks};
  if ((header.pixel_flags & kHasAlpha) == 0) masks.rgba[3] = 0;
  if ((header.pixel_flags & kIsGrey) != 0) masks.rgba[1] = masks.rgba[2] = masks.rgba[0];
  return DdsPixels{std::popcount(masks.rgba[0]) > 8 ? Encoding::kRgba16 : Encoding::kRgba8, masks};
}

std::optional<DdsPixels> NamedPixels(ByteView name, const std::optional<Dx10Header>& dx10) {
  name = name.substr(0, name.find('\0'));
  for (const DxgiFormat& format : kDxgiFormats) {
    if (dx10 ? dx10->format >= format.first && dx10->format <= format.last
             : !name.empty() && std::ranges::count(format.names, name) > 0)
      return format.pixels;
  }
  return std::nullopt;
}

Shape DdsShape(const DdsHeader& header, const std::optional<Dx10Header>& dx10) {
  constexpr uint32_t kIsCube = 0x200;
  constexpr uint32_t kEachFace = 0xFC00;
  constexpr uint32_t kIsVolume = 0x200000;
  constexpr uint32_t kDx10Cube = 4;
  constexpr uint32_t kDx10Volume = 4;
  Shape shape;
  if (dx10 ? dx10->dimension == kDx10Volume : (header.shape_flags & kIsVolume) != 0) {
    shape.depth = std::max(header.depth, 1U);
  } else if (dx10) {
    shape = {(dx10->flags & kDx10Cube) != 0 ? kCubeFaces : 1, dx10->layers > 1 ? dx10->layers : 0};
  } else if ((header.shape_flags & kIsCube) != 0) {
    shape.faces = std::popcount(header.shape_flags & kEachFace);
  }
  return shape;
}

Bytes ExpandFloats(ByteView stored, const DdsPixels& pixels) {
  Bytes out;
  for (size_t at = 0; at < stored.size();) {
    std::array<uint16_t, 4> pixel = {0, 0, 0, kHalfOne};
    for (size_t c = 0; c < pixels.floats; ++c, at += pixels.float_bytes) {
      pixel[c] = pixels.float_bytes == 2 ? LoadRaw<uint16_t>(stored, at)
                                         : ToStoredHalf(LoadRaw<float>(stored, at));
    }
    AppendRaw(out, pixel);
  }
  return out;
}

// Any BC1 block may have pixels that are cut out, and nothing else says whether one does.
bool CutsOut(ByteView blocks) {
  for (size_t at = 0; at < blocks.size(); at += 8) {
    const auto indices = LoadRaw<uint32_t>(blocks, at + 4);
    if (LoadRaw<uint16_t>(blocks, at) <= LoadRaw<uint16_t>(blocks, at + 2) &&
        (indices & indices >> 1 & 0x55555555) != 0)
      return true;
  }
  return false;
}

// A DDS has all the levels of one image together, and a volume counts as one.
Status ReadDdsLevels(ByteView data, const DdsPixels& pixels, Container& container) {
  const Shape shape = container.shape;
  for (uint64_t image = 0; image < (shape.depth > 0 ? 1 : shape.images()); ++image) {
    for (size_t level = 0; level < container.levels.size(); ++level) {
      const ImageSize size = LevelSize(container.size, level);
      const uint64_t length = (shape.depth > 0 ? shape.images(level) : 1) *
                              (pixels.pixel_bytes() > 0 ? size.pixels() * pixels.pixel_bytes()
                                                        : container.format.BytesFor(size));
      if (length > data.size()) return CutOff("DDS");
      const ByteView stored = data.substr(0, length);
      data.remove_prefix(length);
      container.levels[level] +=
          pixels.floats > 0 ? ExpandFloats(stored, pixels)
          : pixels.masks.bytes > 0
              ? ExpandPixels(stored, pixels.masks, pixels.encoding == Encoding::kRgba16)
              : Bytes(stored);
    }
  }
  return {};
}

}  // namespace

Result<Container> ReadDds(ByteView bytes, ImageSize size) {
  constexpr uint32_t kIsNamed = 0x4;
  if (bytes.size() < sizeof(DdsHeader)) return CutOff("DDS");
  const auto header = LoadRaw<DdsHeader>(bytes, 0);
  ByteView data = bytes.substr(sizeof header);
  const bool is_named = (header.pixel_flags & kIsNamed) != 0;
  const ByteView name(header.name.data(), header.name.size());
  std::optional<Dx10Header> dx10;
  if (is_named && name == "DX10") {
    if (data.size() < sizeof(Dx10Header)) return CutOff("DDS");
    dx10 = LoadRaw<Dx10Header>(data, 0);
    data.remove_prefix(sizeof(Dx10Header));
  }
  const std::optional<DdsPixels> pixels = is_named ? NamedPixels(name, dx10) : MaskedPixels(header);
  if (!pixels) {
    return Error(codes::kTextureCorrupt, "the DDS file's pixel format is not supported",
                 "save it as one of BC1 to BC7 or as RGBA, or give it type = \"Raw\" in a rule");
  }
  Container container{size, DdsShape(header, dx10), FormatOf(pixels->encoding)};
  container.format.srgb = true;
  const size_t levels = std::max(header.levels, 1U);
  DB_TRY(CheckShape(container, levels, "DDS"));
  container.levels.resize(levels);
  DB_TRY(ReadDdsLevels(data, *pixels, container));
  if (pixels->encoding == Encoding::kBc1Alpha && std::ranges::none_of(container.levels, CutsOut))
    container.format.encoding = Encoding::kBc1;
  return container;
}

}  // namespace databuild::texture
