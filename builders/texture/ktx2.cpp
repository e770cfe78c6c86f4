// Layouts and numbers are those of KTX 2.0 and of the Khronos Data Format Specification 1.3.
#include "builders/texture/ktx2.h"

namespace databuild::texture {
namespace {

using namespace std::string_view_literals;

constexpr ByteView kIdentifier = "\xABKTX 20\xBB\r\n\x1A\n";
constexpr ByteView kWriter = "KTXwriter\0DataBuild\0"sv;
static_assert(kWriter.size() % 4 == 0, "a key and its value are padded to four bytes");

struct Header {
  uint32_t vk_format = 0;
  uint32_t type_size = 1;
  ImageSize size;
  uint32_t depth = 0;
  uint32_t layers = 0;
  uint32_t faces = 1;
  uint32_t levels = 0;
  uint32_t supercompression = 0;
  uint32_t descriptor_offset = 0;
  uint32_t descriptor_length = 0;
  uint32_t keys_offset = 0;
  uint32_t keys_length = 0;
  std::array<uint32_t, 4> no_global_data{};
};
static_assert(kIdentifier.size() + sizeof(Header) == 80);

struct LevelEntry {
  uint64_t offset;
  uint64_t length;
  uint64_t uncompressed_length;
};

struct DescriptorBlock {
  uint32_t vendor_and_type = 0;
  uint16_t version = 2;
  uint16_t length = 0;
  uint8_t color_model = 0;
  uint8_t primaries = 1;  // BT.709
  uint8_t transfer = 0;
  uint8_t flags = 0;  // Straight alpha.
  std::array<uint8_t, 4> block_size_less_one{};
  std::array<uint8_t, 8> plane_bytes{};
};
static_assert(sizeof(DescriptorBlock) == 24);

struct Sample {
  uint16_t bit_offset = 0;
  uint8_t bits_less_one = 0;
  uint8_t channel = 0;
  uint32_t position = 0;
  uint32_t lower = 0;
  uint32_t upper = 0;
};
static_assert(sizeof(Sample) == 16);

constexpr uint8_t kLinearTransfer = 1;
constexpr uint8_t kSrgbTransfer = 2;
constexpr uint8_t kAlphaChannel = 15;
constexpr uint8_t kLinearSample = 0x10;
constexpr uint8_t kSignedFloatSample = 0xC0;

struct Description {
  uint32_t vk_format;
  uint8_t color_model;
  /// They share a block's bits equally, in this order.
  std::vector<uint8_t> channels;
  bool is_float = false;
};

Description Describe(const TextureFormat& format) {
  const uint32_t srgb = format.srgb ? 1 : 0;
  const auto astc = static_cast<uint32_t>(
      std::find(kAstcBlocks.begin(), kAstcBlocks.end(), format.block) - kAstcBlocks.begin());
  switch (format.encoding) {
    case Encoding::kRgba8:
      return {format.srgb ? 43U : 37U, 1, {0, 1, 2, kAlphaChannel}};
    case Encoding::kRgba16:
      return {91, 1, {0, 1, 2, kAlphaChannel}};
    case Encoding::kRgba16F:
      return {97, 1, {0, 1, 2, kAlphaChannel}, true};
    case Encoding::kBc1:
      return {131 + srgb, 128, {0}};
    case Encoding::kBc3:
      return {137 + srgb, 130, {kAlphaChannel, 0}};
    case Encoding::kBc4:
      return {139, 131, {0}};
    case Encoding::kBc5:
      return {141, 132, {0, 1}};
    case Encoding::kBc7:
      return {145 + srgb, 134, {0}};
    case Encoding::kAstc:
      return {157 + astc * 2 + srgb, 162, {0}};
    case Encoding::kAstcHdr:
      break;
  }
  return {1000066000 + astc, 162, {0}, true};
}

Sample MakeSample(const TextureFormat& format, const Description& description, size_t index) {
  const size_t bits = format.block_bytes() * 8 / description.channels.size();
  Sample sample{.bit_offset = static_cast<uint16_t>(index * bits),
                .bits_less_one = static_cast<uint8_t>(bits - 1),
                .channel = description.channels[index],
                .upper = format.is_compressed() ? 0xFFFFFFFF : (1U << bits) - 1};
  if (format.srgb && sample.channel == kAlphaChannel) sample.channel |= kLinearSample;
  if (description.is_float) {
    sample.channel |= kSignedFloatSample;
    sample.lower = std::bit_cast<uint32_t>(-1.0F);
    sample.upper = std::bit_cast<uint32_t>(1.0F);
  }
  return sample;
}

Bytes MakeDescriptor(const TextureFormat& format, const Description& description) {
  const size_t samples = description.channels.size();
  const DescriptorBlock block{
      .length = static_cast<uint16_t>(sizeof(DescriptorBlock) + samples * sizeof(Sample)),
      .color_model = description.color_model,
      .transfer = format.srgb ? kSrgbTransfer : kLinearTransfer,
      .block_size_less_one = {static_cast<uint8_t>(format.block.width - 1),
                              static_cast<uint8_t>(format.block.height - 1)},
      .plane_bytes = {static_cast<uint8_t>(format.block_bytes())}};
  Bytes out;
  AppendRaw(out, uint32_t{4} + block.length);
  AppendRaw(out, block);
  for (size_t i = 0; i < samples; ++i) AppendRaw(out, MakeSample(format, description, i));
  return out;
}

}  // namespace

Bytes Ktx2Head(const TextureFormat& format, const std::vector<Image>& levels) {
  const Description description = Describe(format);
  const Bytes descriptor = MakeDescriptor(format, description);
  constexpr size_t kIndexOffset = kIdentifier.size() + sizeof(Header);
  Header header{.vk_format = description.vk_format,
                .type_size = format.is_compressed() ? 1 : format.block_bytes() / 4,
                .size = levels[0].size,
                .levels = static_cast<uint32_t>(levels.size())};
  header.descriptor_offset = kIndexOffset + levels.size() * sizeof(LevelEntry);
  header.descriptor_length = descriptor.size();
  header.keys_offset = header.descriptor_offset + header.descriptor_length;
  header.keys_length = sizeof(uint32_t) + kWriter.size();

  Bytes out(kIdentifier);
  AppendRaw(out, header);
  out.resize(header.descriptor_offset);
  out += descriptor;
  AppendRaw(out, static_cast<uint32_t>(kWriter.size()));
  out += kWriter;

  // Levels are whole blocks, so aligning the first aligns them all.
  const size_t alignment = format.block_bytes();
  out.resize((out.size() + alignment - 1) / alignment * alignment);
  uint64_t offset = out.size();
  for (size_t i = levels.size(); i-- > 0;) {
    const uint64_t length = format.BytesFor(levels[i].size);
    StoreRaw(out, kIndexOffset + i * sizeof(LevelEntry), LevelEntry{offset, length, length});
    offset += length;
  }
  return out;
}

}  // namespace databuild::texture
