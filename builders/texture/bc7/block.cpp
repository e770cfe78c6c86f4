#include "builders/texture/bc7/block.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "builders/texture/bc7/partitions.h"
#include "builders/texture/block_bits.h"

namespace databuild::texture::bc7 {
namespace {

using Indices = std::array<uint8_t, kPixels>;

void PutIndices(BitWriter& writer, const Indices& indices, int bits, uint16_t anchors) {
  for (size_t i = 0; i < kPixels; ++i) writer.Put(indices[i], bits - (anchors >> i & 1));
}

// An anchor's index is stored without its high bit, so a line that would set it is turned round.
// Returns whether it was.
bool ClearAnchorBit(Indices& indices, int bits, uint16_t members, uint16_t anchors) {
  const int last = (1 << bits) - 1;
  if (indices[std::countr_zero<uint16_t>(members & anchors)] <= last / 2) return false;
  for (size_t i = 0; i < kPixels; ++i) indices[i] ^= (members >> i & 1) * last;
  return true;
}

void PutEndpoints(const Fields<uint8_t>& block, const Mode& mode, BitWriter& writer) {
  const int shared = mode.low_bit == LowBit::kUnshared ? 0 : 1;
  for (int channel = 0; channel < (mode.alpha_bits > 0 ? 4 : 3); ++channel) {
    const int bits = (channel < 3 ? mode.color_bits : mode.alpha_bits) - shared;
    for (int subset = 0; subset < mode.subsets; ++subset) {
      for (const auto& end : block.endpoints[subset]) writer.Put(end[channel] >> shared, bits);
    }
  }
  for (int subset = 0; subset < mode.subsets * shared; ++subset) {
    writer.Put(block.endpoints[subset][0][0] & 1, 1);
    if (mode.low_bit == LowBit::kPerEndpoint) writer.Put(block.endpoints[subset][1][0] & 1, 1);
  }
}

// For each byte, two 7-bit endpoints with exactly that value a third of the way between them.
constexpr auto kFlatEndpoints = [] {
  std::array<std::array<uint8_t, 2>, 256> table{};
  const auto widen = [](int level) { return level << 1 | level >> 6; };
  for (int first = 0; first < 128; ++first) {
    for (int second = std::max(first - 2, 0); second <= std::min(first + 2, 127); ++second) {
      table[(43 * widen(first) + 21 * widen(second) + 32) >> 6] = {uint8_t(first), uint8_t(second)};
    }
  }
  return table;
}();

}  // namespace

void Pack(Fields<uint8_t> block, char* out) {
  const Mode& mode = kModes[block.mode];
  const Partition& partition = PartitionsInto(mode.subsets)[block.partition];
  const bool separate_alpha = mode.second_index_bits > 0;
  int color_bits = mode.index_bits;
  int alpha_bits = mode.second_index_bits;
  if (block.wide_color != 0) std::swap(color_bits, alpha_bits);

  for (int subset = 0; subset < mode.subsets; ++subset) {
    auto& [first, second] = block.endpoints[subset];
    const uint16_t members = partition.members[subset];
    if (ClearAnchorBit(block.color_indices, color_bits, members, partition.anchors)) {
      std::swap_ranges(first.begin(), first.end() - (separate_alpha ? 1 : 0), second.begin());
    }
    if (separate_alpha && ClearAnchorBit(block.alpha_indices, alpha_bits, members, 1)) {
      std::swap(first[3], second[3]);
    }
  }

  BitWriter writer;
  writer.Put(1U << block.mode, block.mode + 1);
  writer.Put(block.partition, mode.partition_bits);
  if (separate_alpha) writer.Put(block.rotation, 2);
  if (mode.second_index_bits > mode.index_bits) writer.Put(block.wide_color, 1);
  PutEndpoints(block, mode, writer);
  if (block.wide_color != 0) std::swap(block.color_indices, block.alpha_indices);
  PutIndices(writer, block.color_indices, mode.index_bits, partition.anchors);
  if (separate_alpha) PutIndices(writer, block.alpha_indices, mode.second_index_bits, 1);
  writer.CopyTo(out);
}

Fields<uint8_t> FlatBlock(const uint8_t* rgba) {
  Fields<uint8_t> block{.mode = 5};
  for (size_t end = 0; end < 2; ++end) {
    block.endpoints[0][end] = {kFlatEndpoints[rgba[0]][end], kFlatEndpoints[rgba[1]][end],
                               kFlatEndpoints[rgba[2]][end], rgba[3]};
  }
  block.color_indices.fill(1);
  return block;
}

}  // namespace databuild::texture::bc7
