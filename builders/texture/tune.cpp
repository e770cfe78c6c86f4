#include "builders/texture/tune.h"

#include <functional>
#include <memory>
#include <numeric>

#include "builders/texture/bc/halves.h"
#include "builders/texture/bc/tuner.h"
#include "builders/texture/parallel.h"

namespace databuild::texture {
namespace bc {
namespace {

// Runs are tuned apart, so that threads can share them.
constexpr size_t kBlocksPerRun = 16384;
constexpr int kMostPrices = 8;

/// Consecutive halves of blocks, from an image's block number `first`.
struct Run {
  const Image& image;
  Half half;
  size_t stride;
  size_t first;
  std::span<uint64_t> blocks;
};

/// Returns the error of its visible pixels. At a `price` of 0 it only measures.
template <typename Reuse, typename Argument>
double TuneRun(const Run& run, Argument argument, float price) {
  const ImageSize size = run.image.size;
  const uint32_t across = InBlocks(size, kBcBlock).width;
  const auto tuner = std::make_unique<Tuner<Reuse>>(price, run.stride);
  double error = 0;
  for (size_t i = 0; i < run.blocks.size(); ++i) {
    const uint32_t left = (run.first + i) % across * 4;
    const uint32_t top = (run.first + i) / across * 4;
    // The few that overhang the edge stay as they are.
    if (left + 4 > size.width || top + 4 > size.height) continue;
    std::array<char, kSourceSize> pixels;
    for (uint32_t y = 0; y < 4; ++y)
      std::memcpy(&pixels[y * 16], run.image.Row(top + y) + left * 4, 16);
    const Reuse reuse(pixels.data(), argument);
    error += price > 0 ? tuner->Tune(reuse, run.blocks[i])
                       : reuse.ErrorOf(Candidates::Of(run.blocks[i]))[0];
  }
  return error;
}

double TuneEither(const Run& run, float price) {
  return run.half.is_color ? TuneRun<ColorReuse>(run, run.half.allows_three, price)
                           : TuneRun<ChannelReuse>(run, run.half.channel, price);
}

[[gnu::flatten]] double TunePlain(const Run& run, float price) { return TuneEither(run, price); }

[[gnu::flatten]] DATABUILD_AVX2 double TuneAvx2(const Run& run, float price) {
  return TuneEither(run, price);
}

/// Seeks the price of a bit at which the error grows by `allowed` of itself, and no more.
void TuneWithin(std::vector<uint64_t>& blocks, double allowed,
                const std::function<double(std::vector<uint64_t>&, float)>& tune) {
  const double before = tune(blocks, 0);
  const double most = before * allowed;
  if (most < 1) return;
  const std::vector<uint64_t> untuned = blocks;
  double price = most / static_cast<double>(blocks.size()) / 3;
  double within = 0;
  double beyond = INFINITY;
  for (int attempt = 0; attempt < kMostPrices; ++attempt) {
    std::vector<uint64_t> tuned = untuned;
    const double added = tune(tuned, static_cast<float>(price)) - before;
    (added <= most ? within : beyond) = price;
    if (added <= most) blocks = std::move(tuned);
    if (added <= most && added >= most * 0.94) return;
    price *= most * 0.98 / std::max(added, most / 8);
    if (price <= within || price >= beyond) price = std::sqrt(within * beyond);
  }
}

}  // namespace
}  // namespace bc

void TuneForZstd(const Image& image, Encoding encoding, double decibels, uint32_t threads,
                 Instructions instructions, char* blocks) {
  const auto tune_run = instructions == Instructions::kAvx2 ? bc::TuneAvx2 : bc::TunePlain;
  // Coarse, so that the last bits of `pow` do not count.
  const double allowed = std::floor((std::pow(10, decibels / 10) - 1) * 4000 + 0.01) / 4000;
  const std::vector<bc::Half> halves = bc::HalvesOf(encoding);
  const size_t stride = halves.size() * 8;
  for (size_t half = 0; half < halves.size(); ++half) {
    std::vector<uint64_t> parts(InBlocks(image.size, kBcBlock).pixels());
    for (size_t i = 0; i < parts.size(); ++i)
      std::memcpy(&parts[i], blocks + i * stride + half * 8, 8);
    bc::TuneWithin(parts, allowed, [&](std::vector<uint64_t>& tuned, float price) {
      std::vector<double> errors((tuned.size() - 1) / bc::kBlocksPerRun + 1);
      InParallel(errors.size(), threads, [&](size_t run) {
        const size_t first = run * bc::kBlocksPerRun;
        const size_t count = std::min(bc::kBlocksPerRun, tuned.size() - first);
        errors[run] = tune_run({image, halves[half], stride, first, {&tuned[first], count}}, price);
      });
      return std::accumulate(errors.begin(), errors.end(), 0.0);
    });
    for (size_t i = 0; i < parts.size(); ++i)
      std::memcpy(blocks + i * stride + half * 8, &parts[i], 8);
  }
}

}  // namespace databuild::texture
