// The BC6H block, as the BPTC chapter of the Khronos Data Format Specification lays it out.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "builders/texture/bc7/partitions.h"
#include "builders/texture/block_bits.h"

namespace databuild::texture::bc6h {

/// Those of two regions are the first of BC7's.
inline constexpr int kPartitionBits = 5;

using Color = std::array<int, 3>;
/// Two for each region.
using Endpoints = std::array<Color, 4>;

struct Mode {
  struct Bit {
    uint8_t endpoint;
    uint8_t channel;
    uint8_t place;
  };

  int number = 0;
  int regions = 1;
  /// An endpoint's precision.
  int bits = 0;
  /// What is stored of each endpoint after the first: with fewer bits, its difference from that.
  Color other_bits{};
  std::vector<Bit> layout;

  int index_bits() const { return regions == 1 ? 4 : 3; }
  bool has_differences() const { return other_bits[0] < bits; }
};

/// The most precise first.
std::span<const Mode> Modes();

struct Block {
  const Mode* mode = nullptr;
  int partition = 0;
  Endpoints endpoints{};
  /// An anchor's is in the lower half.
  std::array<uint8_t, kPixels> indices{};
};

/// From `bits` to the 16 in which endpoints are blended.
int Unquantize(int value, int bits);
/// From those 16 bits to a half float's.
constexpr int ToHalfBits(int blended) { return blended * 31 >> 6; }

/// Whether the mode has room for the endpoints' differences.
bool Holds(const Mode& mode, const Endpoints& endpoints);

/// Writes the 16 bytes of an unsigned block that its mode holds.
void Pack(const Block& block, char* out);
/// Writes four halves for each pixel.
void Decode(const char* bytes, bool is_signed, uint8_t* out);

}  // namespace databuild::texture::bc6h
