#include <fmt/core.h>

#include "builders/texture/containers/container.h"
#include "builders/texture/decode.h"
#include "builders/texture/ktx2.h"
#include "builders/texture/ktx2_layout.h"
#include "builders/texture/unpack.h"

namespace databuild::texture {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kBasisScheme = 1;
constexpr uint32_t kZstdScheme = 2;
constexpr uint32_t kZlibScheme = 3;

struct ByteFormat {
  /// Vulkan's number. The sRGB form is six later.
  uint32_t number;
  PixelMasks masks;
};

constexpr ByteFormat kByteFormats[] = {{9, {1, {0xFF}}},
                                       {16, {2, {0xFF, 0xFF00}}},
                                       {23, {3, {0xFF, 0xFF00, 0xFF0000}}},
                                       {30, {3, {0xFF0000, 0xFF00, 0xFF}}},
                                       {44, {4, {0xFF0000, 0xFF00, 0xFF, 0xFF000000}}}};

std::optional<PixelMasks> MasksOfVulkan(uint32_t number) {
  for (const ByteFormat& format : kByteFormats) {
    if (number == format.number || number == format.number + 6) return format.masks;
  }
  return std::nullopt;
}

Result<ByteView> Ktx2Piece(ByteView file, uint64_t offset, uint64_t length) {
  if (offset > file.size() || length > file.size() - offset) return CutOff("KTX2");
  return file.substr(offset, length);
}

bool IsPremultiplied(const DescriptorBlock& block) { return (block.flags & 1) != 0; }

// Whether the pixels mean something else than an image of ours would.
bool IsSpecial(const Ktx2Header& header, const DescriptorBlock& block, ByteView keys) {
  const auto has = [&](ByteView text) { return keys.find(text) != ByteView::npos; };
  const bool other_primaries = block.primaries > DescriptorBlock().primaries;
  return header.depth > 0 || header.size.height == 0 || IsPremultiplied(block) || other_primaries ||
         (has("KTXswizzle\0"sv) && !has("KTXswizzle\0rgba"sv)) ||
         (has("KTXorientation\0"sv) && !has("KTXorientation\0rd"sv));
}

ForeignFormat DescribeForeign(uint32_t number, const DescriptorBlock& block, ByteView samples) {
  constexpr uint8_t kUastcModel = 166;
  constexpr uint8_t kUastcRgba = 3;
  ForeignFormat foreign{fmt::format("vk_{}", number)};
  if (const std::optional<TextureFormat> known = FormatOfVulkan(number)) {
    foreign = {known->Name(), known->family()};
  } else if (number == 0) {
    foreign.name = "basis";
  } else if (number >= 147 && number <= 156) {
    // Every GPU with ASTC has these too.
    foreign = {number <= 152 ? "etc2" : "eac", "astc"};
  } else if (block.block_size_less_one[1] > 0) {
    foreign.family = "none";
  }
  for (size_t at = 0; at + sizeof(Sample) <= samples.size(); at += sizeof(Sample)) {
    const int channel = LoadRaw<Sample>(samples, at).channel & 15;
    foreign.has_alpha |= channel == (block.color_model == kUastcModel ? kUastcRgba : kAlphaChannel);
  }
  return foreign;
}

Result<Bytes> ReadKtx2Level(ByteView file, const LevelEntry& entry, uint32_t scheme) {
  DB_ASSIGN(const ByteView stored, Ktx2Piece(file, entry.offset, entry.length));
  if (scheme == kBasisScheme) return Bytes();
  const size_t length = entry.uncompressed_length;
  std::optional<Bytes> level = scheme == kZstdScheme   ? UnpackZstd(stored, length)
                               : scheme == kZlibScheme ? Inflate(stored, length)
                                                       : Bytes(stored);
  if (!level || level->size() != length) return Corrupt("KTX2", "a level is damaged");
  return *std::move(level);
}

}  // namespace

Result<Container> ReadKtx2(ByteView bytes, ImageSize size) {
  // Vulkan's widest pixel.
  constexpr uint64_t kMostBytesPerPixel = 32;
  constexpr size_t kSamplesOffset = sizeof(uint32_t) + sizeof(DescriptorBlock);
  if (bytes.size() < kKtx2IndexOffset) return CutOff("KTX2");
  const auto header = LoadRaw<Ktx2Header>(bytes, kKtx2Identifier.size());
  const auto global = std::bit_cast<std::array<uint64_t, 2>>(header.global_data);
  const size_t levels = std::max(header.levels, 1U);
  DB_ASSIGN(const ByteView index, Ktx2Piece(bytes, kKtx2IndexOffset, levels * sizeof(LevelEntry)));
  DB_ASSIGN(const ByteView descriptor,
            Ktx2Piece(bytes, header.descriptor_offset, header.descriptor_length));
  DB_ASSIGN(const ByteView keys, Ktx2Piece(bytes, header.keys_offset, header.keys_length));
  DB_TRY(Ktx2Piece(bytes, global[0], global[1]));
  if (descriptor.size() < kSamplesOffset) return Corrupt("KTX2", "it describes no format");
  const uint32_t scheme = header.supercompression;
  if (scheme > kZlibScheme || (scheme == kBasisScheme && header.vk_format != 0))
    return Corrupt("KTX2", "its supercompression is not supported");

  const auto block = LoadRaw<DescriptorBlock>(descriptor, sizeof(uint32_t));
  const std::optional<TextureFormat> known = FormatOfVulkan(header.vk_format);
  const std::optional<PixelMasks> masks = MasksOfVulkan(header.vk_format);
  Container container{size, {header.faces, header.layers, header.depth}};
  container.format = known.value_or(TextureFormat{.srgb = block.transfer == kSrgbTransfer});
  DB_TRY(CheckShape(container, levels, "KTX2"));
  if ((!known && !masks) || IsSpecial(header, block, keys)) {
    container.foreign = DescribeForeign(header.vk_format, block, descriptor.substr(kSamplesOffset));
    container.foreign->levels = levels;
    container.premultiplied = IsPremultiplied(block);
  }
  for (size_t i = 0; i < levels; ++i) {
    const auto entry = LoadRaw<LevelEntry>(index, i * sizeof(LevelEntry));
    const ImageSize level_size = LevelSize(size, i);
    const uint64_t length =
        container.shape.images(i) *
        (known ? known->BytesFor(level_size)
               : level_size.pixels() * (masks ? masks->bytes : kMostBytesPerPixel));
    if (entry.length == 0 || entry.uncompressed_length > length ||
        ((known || masks) && entry.uncompressed_length < length))
      return Corrupt("KTX2", "a level has the wrong length for its size");
    DB_ASSIGN(Bytes level, ReadKtx2Level(bytes, entry, scheme));
    if (known || masks)
      container.levels.push_back(masks ? ExpandPixels(level, *masks, false) : std::move(level));
  }
  return container;
}

}  // namespace databuild::texture
