#include <bit>
#include <utility>

#include "builders/texture/bc7/block.h"
#include "builders/texture/bc7/partitions.h"
#include "builders/texture/block_bits.h"

namespace databuild::texture::bc7 {
namespace {

// Widened to bytes.
void TakeEndpoints(BitReader& reader, const Mode& mode, Fields<int>& block) {
  const int shared = mode.low_bit == LowBit::kUnshared ? 0 : 1;
  const auto bits_of = [&](int channel) { return channel < 3 ? mode.color_bits : mode.alpha_bits; };
  const int channels = mode.alpha_bits > 0 ? 4 : 3;
  for (int channel = 0; channel < channels; ++channel) {
    for (int subset = 0; subset < mode.subsets; ++subset) {
      for (auto& end : block.endpoints[subset])
        end[channel] = reader.Take(bits_of(channel) - shared) << shared;
    }
  }
  int low = 0;
  for (int i = 0; i < mode.subsets * 2; ++i) {
    if (mode.low_bit == LowBit::kPerEndpoint || i % 2 == 0) low = reader.Take(shared);
    std::array<int, 4>& end = block.endpoints[i / 2][i % 2];
    for (int channel = 0; channel < channels; ++channel) {
      const int high = (end[channel] | low) << (8 - bits_of(channel));
      end[channel] = high | high >> bits_of(channel);
    }
    if (channels == 3) end[3] = 255;
  }
}

std::array<int, kPixels> TakeWeights(BitReader& reader, int bits, uint16_t anchors) {
  std::array<int, kPixels> weights{};
  for (size_t i = 0; i < kPixels; ++i)
    weights[i] = IndexWeight(reader.Take(bits - (anchors >> i & 1)), bits);
  return weights;
}

}  // namespace

void Decode(const char* block, uint8_t* rgba) {
  // The reserved mode is transparent black.
  std::memset(rgba, 0, kPixels * 4);
  if (block[0] == 0) return;
  const int number = std::countr_zero(static_cast<uint8_t>(block[0]));
  const Mode& mode = kModes[number];
  const bool separate_alpha = mode.second_index_bits > 0;
  BitReader reader(block);
  reader.Take(number + 1);
  const Partition& partition = PartitionsInto(mode.subsets)[reader.Take(mode.partition_bits)];
  Fields<int> fields;
  fields.rotation = reader.Take(separate_alpha ? 2 : 0);
  fields.wide_color = reader.Take(mode.second_index_bits > mode.index_bits ? 1 : 0);
  TakeEndpoints(reader, mode, fields);
  std::array<int, kPixels> color = TakeWeights(reader, mode.index_bits, partition.anchors);
  std::array<int, kPixels> alpha =
      separate_alpha ? TakeWeights(reader, mode.second_index_bits, 1) : color;
  if (fields.wide_color != 0) std::swap(color, alpha);
  for (size_t i = 0; i < kPixels; ++i, rgba += 4) {
    const auto& ends =
        fields.endpoints[(partition.members[1] >> i & 1) + 2 * (partition.members[2] >> i & 1)];
    for (size_t c = 0; c < 4; ++c)
      rgba[c] = BlendEnds(ends[0][c], ends[1][c], c < 3 ? color[i] : alpha[i]);
    if (fields.rotation != 0) std::swap(rgba[3], rgba[fields.rotation - 1]);
  }
}

}  // namespace databuild::texture::bc7
