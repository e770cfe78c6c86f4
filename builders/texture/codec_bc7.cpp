#include <span>

#include "builders/texture/bc7/mode_search.h"
#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace bc7 {
namespace {

constexpr size_t kSourceBytes = kPixels * 4;

/// Most blocks of real art are all but exact in a cheap mode, so the search goes in passes, each
/// over the blocks that are still poor.
struct Pass {
  /// A sum of squares over the block's 64 values.
  float good_enough;
  Tries opaque_tries;
  Tries alpha_tries;
  FitEffort fit;
};

// Indexed by Quality.
constexpr std::array<std::array<Pass, 3>, 3> kPasses = {{
    {{{0, {0, 0, 0, 0, 0, 0, 1, 0}, {0, 0, 0, 0, 0, 1, 1, 0}, {2, false}},
      {12, {0, 0, 0, 0, 0, 4, 0, 0}, {0, 0, 0, 0, 1, 0, 0, 0}, {1, false}},
      {48, {0, 1, 0, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 0, 1}, {2, false}}}},
    {{{0, {0, 0, 0, 0, 0, 4, 1, 0}, {0, 0, 0, 0, 0, 4, 1, 0}, {2, false}},
      {8, {0, 2, 0, 2, 0, 0, 0, 0}, {0, 0, 0, 0, 1, 0, 0, 2}, {2, true}},
      {64, {1, 0, 2, 0, 4, 0, 0, 0}, {0, 0, 0, 0, 4, 0, 0, 0}, {2, false}}}},
    {{{0, {0, 0, 0, 0, 0, 4, 1, 0}, {0, 0, 0, 0, 0, 4, 1, 0}, {3, true}},
      {0, {0, 8, 0, 8, 0, 0, 0, 0}, {0, 0, 0, 0, 4, 0, 0, 8}, {2, true}},
      {16, {4, 0, 4, 0, 4, 0, 0, 0}, {0, 0, 0, 0, 0, 0, 0, 0}, {2, true}}}},
}};

/// A block of the strip, and the error of its best fields so far.
struct Unfinished {
  uint32_t number;
  float error = kHuge;
};

struct Search {
  ByteView source;
  std::span<Unfinished> blocks;
  const Tries& tries;
  FitEffort fit;
};

template <typename F>
void TakeLane(const F& from, size_t lane, uint8_t& to) {
  to = static_cast<uint8_t>(from[lane]);
}

template <typename From, typename To, size_t kSize>
void TakeLane(const std::array<From, kSize>& from, size_t lane, std::array<To, kSize>& to) {
  for (size_t i = 0; i < kSize; ++i) TakeLane(from[i], lane, to[i]);
}

template <typename F>
Fields<uint8_t> LaneOf(const Fields<F>& blocks, size_t lane) {
  Fields<uint8_t> block;
  TakeLane(blocks.mode, lane, block.mode);
  TakeLane(blocks.partition, lane, block.partition);
  TakeLane(blocks.rotation, lane, block.rotation);
  TakeLane(blocks.wide_color, lane, block.wide_color);
  TakeLane(blocks.endpoints, lane, block.endpoints);
  TakeLane(blocks.color_indices, lane, block.color_indices);
  TakeLane(blocks.alpha_indices, lane, block.alpha_indices);
  return block;
}

/// Spare lanes repeat the last block.
template <typename F>
Pixels<F, 4> Load(ByteView source, std::span<const Unfinished> blocks) {
  Pixels<F, 4> pixels;
  for (size_t i = 0; i < kPixels; ++i) {
    Mask<F> rgba{};
    for (size_t lane = 0; lane < kLanes<F>; ++lane) {
      const size_t number = blocks[std::min(lane, blocks.size() - 1)].number;
      rgba[lane] = LoadRaw<int32_t>(source, number * kSourceBytes + i * 4);
    }
    for (size_t c = 0; c < 4; ++c) pixels[i][c] = __builtin_convertvector(rgba >> c * 8 & 255, F);
  }
  return pixels;
}

template <typename F>
void Improve(const Search& search, std::span<Fields<uint8_t>> best) {
  for (std::span rest = search.blocks; !rest.empty();) {
    const std::span batch = rest.first(std::min(kLanes<F>, rest.size()));
    rest = rest.subspan(batch.size());
    const Pixels<F, 4> pixels = Load<F>(search.source, batch);
    F errors{};
    for (size_t lane = 0; lane < batch.size(); ++lane) errors[lane] = batch[lane].error;
    ModeSearch<F> modes(pixels, search.fit, errors);
    modes.Run(search.tries);
    for (size_t lane = 0; lane < batch.size(); ++lane) {
      if (modes.least_error()[lane] == errors[lane]) continue;
      batch[lane].error = modes.least_error()[lane];
      best[batch[lane].number] = LaneOf(modes.best(), lane);
    }
  }
}

// Flattening compiles the whole search for each function's instructions, and keeps wide ones out
// of inline functions that the linker could share with other code.
[[gnu::flatten]] void ImprovePlain(const Search& search, std::span<Fields<uint8_t>> best) {
  Improve<FourLanes>(search, best);
}

[[gnu::flatten]] DATABUILD_AVX2 void ImproveAvx2(const Search& search,
                                                 std::span<Fields<uint8_t>> best) {
  Improve<EightLanes>(search, best);
}

bool IsFlat(ByteView block) { return block.substr(4) == block.substr(0, kSourceBytes - 4); }

bool IsOpaque(ByteView block) {
  uint32_t common = UINT32_MAX;
  for (size_t at = 0; at < kSourceBytes; at += 4) common &= LoadRaw<uint32_t>(block, at);
  return common >> 24 == 0xFF;
}

}  // namespace
}  // namespace bc7

void CompressBc7(const Strip& strip, Quality quality, Instructions instructions, char* out) {
  using namespace bc7;
  std::vector<Fields<uint8_t>> best(strip.visible.size());
  std::vector<Unfinished> opaque;
  std::vector<Unfinished> with_alpha;
  for (uint32_t i = 0; i < strip.visible.size(); ++i) {
    const ByteView block = ByteView(strip.pixels).substr(i * kSourceBytes, kSourceBytes);
    if (IsFlat(block)) {
      best[i] = FlatBlock(reinterpret_cast<const uint8_t*>(block.data()));
    } else {
      (IsOpaque(block) ? opaque : with_alpha).push_back({i});
    }
  }
  const auto improve = instructions == Instructions::kAvx2 ? ImproveAvx2 : ImprovePlain;
  for (const Pass& pass : kPasses.at(static_cast<size_t>(quality))) {
    const auto is_finished = [&](Unfinished block) { return block.error <= pass.good_enough; };
    std::erase_if(opaque, is_finished);
    std::erase_if(with_alpha, is_finished);
    improve({strip.pixels, opaque, pass.opaque_tries, pass.fit}, best);
    improve({strip.pixels, with_alpha, pass.alpha_tries, pass.fit}, best);
  }
  for (size_t i = 0; i < best.size(); ++i) Pack(best[i], out + i * kBlockBytes);
}

}  // namespace databuild::texture
