// Game art repeats itself, in tiles, gradients and flat areas, and a codec spends far longer on a
// block than a hash does. So each distinct block, over all levels, is compressed once.
#include "builders/texture/compress.h"

#include <mutex>

#include "builders/texture/block_grid.h"
#include "builders/texture/parallel.h"
#include "builders/texture/tune.h"

namespace databuild::texture {
namespace {

constexpr size_t kBlocksPerStrip = 256;
// Less work than this does not repay a thread and its codec context.
constexpr size_t kStripsPerThread = 4;

Status CompressStrip(const Strip& strip, const TextureFormat& format, Quality quality, char* out) {
  if (format.is_astc()) return CompressAstc(strip, format, quality, out);
  if (format.encoding == Encoding::kBc7) {
    CompressBc7(strip, quality, BestInstructions(), out);
  } else if (format.encoding == Encoding::kBc6h) {
    CompressBc6h(strip, quality, out);
  } else {
    CompressBc(strip, format.encoding, quality, BestInstructions(), out);
  }
  return {};
}

/// Writes each block of `numbers` to its own place in `out`.
Status CompressBlocks(const BlockGrid& grid, std::span<const uint32_t> numbers,
                      const TextureFormat& format, Quality quality, char* out) {
  Strip strip;
  for (const uint32_t number : numbers) grid.AppendTo(strip, number);
  const size_t block_bytes = format.block_bytes();
  Bytes compressed(numbers.size() * block_bytes, '\0');
  DB_TRY(CompressStrip(strip, format, quality, compressed.data()));
  for (size_t i = 0; i < numbers.size(); ++i) {
    compressed.copy(out + numbers[i] * block_bytes, block_bytes, i * block_bytes);
  }
  return {};
}

Status CompressOriginals(const BlockGrid& grid, const std::vector<uint32_t>& originals,
                         const TextureFormat& format, Quality quality, uint32_t threads,
                         char* out) {
  std::vector<uint32_t> distinct;
  distinct.reserve(grid.size());
  for (uint32_t i = 0; i < grid.size(); ++i) {
    if (originals[i] == i) distinct.push_back(i);
  }
  const size_t strips = (distinct.size() + kBlocksPerStrip - 1) / kBlocksPerStrip;
  Status outcome;
  std::once_flag failed;
  InParallel(strips, std::min<size_t>(threads, strips / kStripsPerThread), [&](size_t strip) {
    const std::span rest = std::span(distinct).subspan(strip * kBlocksPerStrip);
    const std::span numbers = rest.first(std::min(kBlocksPerStrip, rest.size()));
    const Status status = CompressBlocks(grid, numbers, format, quality, out);
    if (!status.ok()) std::call_once(failed, [&] { outcome = status; });
  });
  return outcome;
}

/// The largest image comes last. Where it has room, the rest go in front of it, which spares a
/// copy.
void AppendPixels(std::vector<Image> levels, size_t end, Bytes& out) {
  Bytes& largest = levels.front().pixels;
  if (largest.capacity() < end) {
    out.reserve(end);
    for (; !levels.empty(); levels.pop_back()) out += levels.back().pixels;
    return;
  }
  largest.insert(0, end - largest.size(), '\0');
  size_t at = out.copy(largest.data(), out.size());
  for (size_t i = levels.size(); --i > 0;) at += levels[i].pixels.copy(&largest[at], Bytes::npos);
  out = std::move(largest);
}

}  // namespace

Status AppendLevels(std::vector<Image> levels, const TextureFormat& format, Effort effort,
                    uint32_t threads, Bytes& out) {
  const size_t start = out.size();
  size_t end = start;
  for (const Image& level : levels) end += format.BytesFor(level.size);
  if (!format.is_compressed()) {
    AppendPixels(std::move(levels), end, out);
    return {};
  }
  const BlockGrid grid(levels, format.block);
  const std::vector<uint32_t> originals = grid.FindOriginals(threads);
  out.resize(end);
  char* blocks = &out[start];
  DB_TRY(CompressOriginals(grid, originals, format, effort.quality, threads, blocks));
  const size_t block_bytes = format.block_bytes();
  for (uint32_t i = 0; i < grid.size(); ++i) {
    if (originals[i] == i) continue;
    std::memcpy(blocks + i * block_bytes, blocks + originals[i] * block_bytes, block_bytes);
  }
  for (size_t i = levels.size(); effort.rdo > 0 && i-- > 0;) {
    TuneForZstd(levels[i], format.encoding, effort.rdo, threads, BestInstructions(), blocks);
    blocks += format.BytesFor(levels[i].size);
  }
  return {};
}

}  // namespace databuild::texture
