#include <numeric>

#include "builders/texture/bc/channel_search.h"
#include "builders/texture/bc/color_search.h"
#include "builders/texture/bc/halves.h"
#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace bc {
namespace {

/// Where much of the error comes of rounding the ends, another division of the pixels may round
/// better. So a pass takes the inexact blocks whose error had that share of `rounding` or more.
struct ColorPass {
  float rounding;
  ColorEffort effort;
};

constexpr std::array<ColorPass, 3> kMediumPasses = {{
    {0, {true, {}, 0, 1}},
    {0.1F, {false, std::span(kReaches).subspan(2, 5), 1, 0}},
    {0.4F, {false, std::span(kReaches).subspan(7), 1, 0}},
}};
constexpr std::array<ColorPass, 1> kThoroughPasses = {{{0, {true, kReaches, 2, 2}}}};

constexpr std::array<Inset, 15> kInsets = {{
    // clang-format off
    {0.3F, 0}, {0, 0.3F}, {0.3F, 0.3F}, {-0.3F, 0}, {0, -0.3F}, {0.6F, 0}, {0, 0.6F}, {-1, 0},
    {0, -1}, {0.6F, 0.3F}, {0.3F, 0.6F}, {-0.3F, 0.3F}, {0.3F, -0.3F}, {-0.7F, 0.2F}, {0.2F, -0.7F},
    // clang-format on
}};
// Indexed by Quality.
constexpr std::array<ChannelEffort, 3> kChannelEfforts = {
    {{{}, 0}, {std::span(kInsets).first(2), 2}, {kInsets, 3}}};

/// Where the eight bytes go that each block of a strip gives.
struct Output {
  char* first;
  size_t stride;

  void Put(size_t number, uint64_t bytes) const {
    std::memcpy(first + number * stride, &bytes, sizeof bytes);
  }
};

/// Calls `work` with the pixels and the numbers of a lane's worth of blocks at a time.
template <typename F, typename Work>
void InBatches(const char* source, std::span<const uint32_t> numbers, const Work& work) {
  while (!numbers.empty()) {
    const std::span batch = numbers.first(std::min(kLanes<F>, numbers.size()));
    numbers = numbers.subspan(batch.size());
    std::array<const char*, kLanes<F>> blocks;
    for (size_t lane = 0; lane < kLanes<F>; ++lane)
      blocks[lane] = source + batch[std::min(lane, batch.size() - 1)] * kSourceSize;
    work(LoadBlocks<F>(blocks), batch);
  }
}

template <typename F>
void EncodeColors(const char* source, std::span<const uint32_t> all, bool allows_three,
                  Quality quality, Output out) {
  if (quality == Quality::kFast) {
    return InBatches<F>(source, all, [&](const Packed<F>& pixels, std::span<const uint32_t> batch) {
      const Words<F> words = ColorSearch<F>(pixels, allows_three).Guess();
      for (size_t lane = 0; lane < batch.size(); ++lane) out.Put(batch[lane], words.Lane(lane));
    });
  }
  std::vector<float> errors(all.size(), kHuge);
  std::vector<float> roundings(all.size(), kHuge);
  std::vector<uint32_t> left(all.begin(), all.end());
  using Passes = std::span<const ColorPass>;
  for (const ColorPass& pass :
       quality == Quality::kMedium ? Passes(kMediumPasses) : Passes(kThoroughPasses)) {
    std::erase_if(left, [&](uint32_t i) {
      return errors[i] == 0 || roundings[i] < errors[i] * pass.rounding;
    });
    InBatches<F>(source, left, [&](const Packed<F>& pixels, std::span<const uint32_t> batch) {
      const Found<F> found = ColorSearch<F>(pixels, allows_three).Run(pass.effort);
      for (size_t lane = 0; lane < batch.size(); ++lane) {
        if (errors[batch[lane]] == kHuge) roundings[batch[lane]] = found.rounding[lane];
        if (found.error[lane] >= errors[batch[lane]]) continue;
        errors[batch[lane]] = found.error[lane];
        out.Put(batch[lane], found.words.Lane(lane));
      }
    });
  }
}

template <typename F>
void Encode(ByteView source, Encoding encoding, Quality quality, char* out) {
  std::vector<uint32_t> all(source.size() / kSourceSize);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Half> halves = HalvesOf(encoding);
  for (size_t i = 0; i < halves.size(); ++i) {
    const Output output{out + i * 8, halves.size() * 8};
    if (halves[i].is_color) {
      EncodeColors<F>(source.data(), all, halves[i].allows_three, quality, output);
      continue;
    }
    InBatches<F>(source.data(), all, [&](const Packed<F>& pixels, std::span<const uint32_t> batch) {
      const Words<F> words = ChannelSearch<F>(pixels, halves[i].channel)
                                 .Run(kChannelEfforts[static_cast<size_t>(quality)]);
      for (size_t lane = 0; lane < batch.size(); ++lane) output.Put(batch[lane], words.Lane(lane));
    });
  }
}

// Flattened, for the reasons that BC7's are.
[[gnu::flatten]] void EncodePlain(ByteView source, Encoding encoding, Quality quality, char* out) {
  Encode<FourLanes>(source, encoding, quality, out);
}

[[gnu::flatten]] DATABUILD_AVX2 void EncodeAvx2(ByteView source, Encoding encoding, Quality quality,
                                                char* out) {
  Encode<EightLanes>(source, encoding, quality, out);
}

/// The strip's pixels, with what is visible of a block repeated in turn, so that its edge weighs
/// no more than the rest.
Bytes Tiled(const Strip& strip) {
  Bytes pixels = strip.pixels;
  for (size_t block = 0; block < strip.visible.size(); ++block) {
    const ImageSize visible = strip.visible[block];
    for (size_t i = 0; visible != kBcBlock && i < kPixels; ++i) {
      const size_t from = i / 4 % visible.height * 4 + i % 4 % visible.width;
      strip.pixels.copy(&pixels[block * kSourceSize + i * 4], 4, block * kSourceSize + from * 4);
    }
  }
  return pixels;
}

}  // namespace
}  // namespace bc

void CompressBc(const Strip& strip, Encoding encoding, Quality quality, Instructions instructions,
                char* out) {
  const auto encode = instructions == Instructions::kAvx2 ? bc::EncodeAvx2 : bc::EncodePlain;
  const bool is_whole =
      std::ranges::all_of(strip.visible, [](ImageSize size) { return size == kBcBlock; });
  if (is_whole) return encode(strip.pixels, encoding, quality, out);
  encode(bc::Tiled(strip), encoding, quality, out);
}

}  // namespace databuild::texture
