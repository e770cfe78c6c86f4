// The records of a KTX 2.0 file, and of the Khronos Data Format Specification 1.3.
#pragma once
#include <array>

#include "builders/texture/image_size.h"

namespace databuild::texture {

struct Ktx2Header {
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
  /// An offset and a length of 64 bits each.
  std::array<uint32_t, 4> global_data{};
};

inline constexpr size_t kKtx2IndexOffset = kKtx2Identifier.size() + sizeof(Ktx2Header);
static_assert(kKtx2IndexOffset == 80);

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

inline constexpr uint8_t kLinearTransfer = 1;
inline constexpr uint8_t kSrgbTransfer = 2;
inline constexpr uint8_t kAlphaChannel = 15;

}  // namespace databuild::texture
