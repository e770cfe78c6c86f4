// The BC7 block, as the BPTC chapter of the Khronos Data Format Specification lays it out.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

#include "builders/texture/block_bits.h"

namespace databuild::texture::bc7 {

inline constexpr size_t kBlockBytes = 16;

/// Which endpoint values share their lowest bit, the specification's P-bit.
enum class LowBit : uint8_t { kUnshared, kPerEndpoint, kPerSubset };

struct Mode {
  int subsets;
  int partition_bits;
  /// These count a shared low bit too. Without alpha bits, a block is opaque.
  int color_bits;
  int alpha_bits;
  LowBit low_bit;
  int index_bits;
  /// Not 0 when one channel has indices of its own.
  int second_index_bits;
};

inline constexpr std::array<Mode, 8> kModes = {{{3, 4, 5, 0, LowBit::kPerEndpoint, 3, 0},
                                                {2, 6, 7, 0, LowBit::kPerSubset, 3, 0},
                                                {3, 6, 5, 0, LowBit::kUnshared, 2, 0},
                                                {2, 6, 8, 0, LowBit::kPerEndpoint, 2, 0},
                                                {1, 0, 5, 6, LowBit::kUnshared, 2, 3},
                                                {1, 0, 7, 8, LowBit::kUnshared, 2, 2},
                                                {1, 0, 8, 8, LowBit::kPerEndpoint, 4, 0},
                                                {2, 6, 6, 6, LowBit::kPerEndpoint, 2, 0}}};

/// A block's fields. `T` is a number, or a vector of them that holds several blocks.
template <typename T>
struct Fields {
  T mode{};
  T partition{};
  /// 1 to 3: red, green or blue has changed places with alpha.
  T rotation{};
  /// 1 when colour has mode 4's wider indices, and alpha the narrower.
  T wide_color{};
  /// By subset, end and channel.
  std::array<std::array<std::array<T, 4>, 2>, 3> endpoints{};
  std::array<T, kPixels> color_indices{};
  /// Only in modes that have second indices.
  std::array<T, kPixels> alpha_indices{};
};

/// Writes kBlockBytes. Any index may have any value: endpoints are swapped as anchors need.
void Pack(Fields<uint8_t> block, char* out);

/// Reads kBlockBytes, and writes the RGBA of kPixels.
void Decode(const char* block, uint8_t* rgba);

/// The block that decodes to exactly this colour everywhere.
Fields<uint8_t> FlatBlock(const uint8_t* rgba);

}  // namespace databuild::texture::bc7
