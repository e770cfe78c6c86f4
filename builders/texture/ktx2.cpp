// Layouts and numbers are those of KTX 2.0 and of the Khronos Data Format Specification 1.3.
#include "builders/texture/ktx2.h"

#include "builders/texture/ktx2_layout.h"

namespace databuild::texture {
namespace {

using namespace std::string_view_literals;

constexpr ByteView kWriter = "KTXwriter\0DataBuild\0"sv;
static_assert(kWriter.size() % 4 == 0, "a key and its value are padded to four bytes");

constexpr uint8_t kLinearSample = 0x10;
constexpr uint8_t kSignedSample = 0x40;
constexpr uint8_t kFloatSample = 0x80;
constexpr uint8_t kSignedFloatSample = kSignedSample | kFloatSample;

struct Description {
  uint32_t vk_format;
  uint8_t color_model;
  /// They share a block's bits equally, in this order.
  std::vector<uint8_t> channels;
  uint8_t qualifiers = 0;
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
      return {97, 1, {0, 1, 2, kAlphaChannel}, kSignedFloatSample};
    case Encoding::kBc1:
      return {131 + srgb, 128, {0}};
    case Encoding::kBc1Alpha:
      return {133 + srgb, 128, {1}};
    case Encoding::kBc2:
      return {135 + srgb, 129, {kAlphaChannel, 0}};
    case Encoding::kBc3:
      return {137 + srgb, 130, {kAlphaChannel, 0}};
    case Encoding::kBc4:
      return {139, 131, {0}};
    case Encoding::kBc5:
      return {141, 132, {0, 1}};
    case Encoding::kBc4Signed:
      return {140, 131, {0}, kSignedSample};
    case Encoding::kBc5Signed:
      return {142, 132, {0, 1}, kSignedSample};
    case Encoding::kBc6h:
      return {143, 133, {0}, kFloatSample};
    case Encoding::kBc6hSigned:
      return {144, 133, {0}, kSignedFloatSample};
    case Encoding::kBc7:
      return {145 + srgb, 134, {0}};
    case Encoding::kAstc:
      return {157 + astc * 2 + srgb, 162, {0}};
    case Encoding::kAstcHdr:
      break;
  }
  return {1000066000 + astc, 162, {0}, kSignedFloatSample};
}

Sample MakeSample(const TextureFormat& format, const Description& description, size_t index) {
  const size_t bits = format.block_bytes() * 8 / description.channels.size();
  Sample sample{.bit_offset = static_cast<uint16_t>(index * bits),
                .bits_less_one = static_cast<uint8_t>(bits - 1),
                .channel = description.channels[index],
                .upper = format.is_compressed() ? 0xFFFFFFFF : (1U << bits) - 1};
  if (format.srgb && sample.channel == kAlphaChannel) sample.channel |= kLinearSample;
  sample.channel |= description.qualifiers;
  const bool is_signed = (description.qualifiers & kSignedSample) != 0;
  if ((description.qualifiers & kFloatSample) != 0) {
    sample.lower = std::bit_cast<uint32_t>(is_signed ? -1.0F : 0.0F);
    sample.upper = std::bit_cast<uint32_t>(1.0F);
  } else if (is_signed) {
    sample.lower = 0x80000000;
    sample.upper = 0x7FFFFFFF;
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

std::optional<TextureFormat> FormatOfVulkan(uint32_t number) {
  for (const TextureFormat& format : AllFormats()) {
    if (Describe(format).vk_format == number) return format;
  }
  return std::nullopt;
}

Bytes Ktx2Head(const TextureFormat& format, ImageSize size, Shape shape, size_t levels) {
  const Description description = Describe(format);
  const Bytes descriptor = MakeDescriptor(format, description);
  Ktx2Header header{.vk_format = description.vk_format,
                    .type_size = format.is_compressed() ? 1 : format.block_bytes() / 4,
                    .size = size,
                    .depth = shape.depth,
                    .layers = shape.layers,
                    .faces = shape.faces,
                    .levels = static_cast<uint32_t>(levels)};
  header.descriptor_offset = kKtx2IndexOffset + levels * sizeof(LevelEntry);
  header.descriptor_length = descriptor.size();
  header.keys_offset = header.descriptor_offset + header.descriptor_length;
  header.keys_length = sizeof(uint32_t) + kWriter.size();

  Bytes out(kKtx2Identifier);
  AppendRaw(out, header);
  out.resize(header.descriptor_offset);
  out += descriptor;
  AppendRaw(out, static_cast<uint32_t>(kWriter.size()));
  out += kWriter;

  // Levels are whole blocks, so aligning the first aligns them all.
  const size_t alignment = format.block_bytes();
  out.resize((out.size() + alignment - 1) / alignment * alignment);
  uint64_t offset = out.size();
  for (size_t i = levels; i-- > 0;) {
    const uint64_t length = format.BytesFor(LevelSize(size, i)) * shape.images(i);
    StoreRaw(out, kKtx2IndexOffset + i * sizeof(LevelEntry), LevelEntry{offset, length, length});
    offset += length;
  }
  return out;
}

}  // namespace databuild::texture
