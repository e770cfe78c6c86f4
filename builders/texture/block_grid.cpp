#include "builders/texture/block_grid.h"

#include "builders/texture/parallel.h"
#include "core/digest.h"

namespace databuild::texture {
namespace {

// Enough work to repay a thread.
constexpr uint32_t kBlocksPerPiece = 16384;

}  // namespace

BlockGrid::BlockGrid(std::span<const Image> levels, ImageSize block)
    : block_(block), levels_(levels.size()) {
  for (size_t i = levels.size(); i-- > 0;) {
    const ImageSize blocks = InBlocks(levels[i].size, block);
    levels_[i] = {&levels[i], size_, blocks.width};
    size_ += blocks.pixels();
  }
}

void BlockGrid::AppendTo(Strip& strip, uint32_t number) const {
  const auto level = std::ranges::partition_point(
      levels_, [&](const Level& each) { return number < each.first_block; });
  const Image& image = *level->image;
  const uint32_t left = (number - level->first_block) % level->blocks_across * block_.width;
  const uint32_t top = (number - level->first_block) / level->blocks_across * block_.height;
  const ImageSize visible = {std::min(block_.width, image.size.width - left),
                             std::min(block_.height, image.size.height - top)};
  const size_t pixel = image.pixel_bytes();
  strip.visible.push_back(visible);
  // The commonest block is gathered by copies of a fixed size.
  if (block_ == kBcBlock && visible == kBcBlock && pixel == 4) {
    std::array<char, 64> block;
    for (size_t y = 0; y < 4; ++y)
      std::memcpy(&block[y * 16], image.Row(top + y) + left * pixel, 16);
    strip.pixels.append(block.data(), block.size());
    return;
  }
  for (uint32_t y = 0; y < block_.height; ++y) {
    const size_t row = top + std::min(y, visible.height - 1);
    const char* first = &image.pixels[row * image.row_bytes() + left * pixel];
    strip.pixels.append(first, visible.width * pixel);
    for (uint32_t x = visible.width; x < block_.width; ++x) {
      strip.pixels.append(first + (visible.width - 1) * pixel, pixel);
    }
  }
}

const Strip& BlockGrid::Read(uint32_t number, Strip& scratch) const {
  scratch.pixels.clear();
  scratch.visible.clear();
  AppendTo(scratch, number);
  return scratch;
}

std::vector<uint32_t> BlockGrid::Hashes(uint32_t threads) const {
  std::vector<uint32_t> hashes(size_);
  InParallel(size_ / kBlocksPerPiece + 1, threads, [&](size_t piece) {
    Strip scratch;
    const size_t end = std::min<size_t>((piece + 1) * kBlocksPerPiece, size_);
    for (size_t i = piece * kBlocksPerPiece; i < end; ++i) {
      hashes[i] = static_cast<uint32_t>(Hash64(Read(i, scratch).pixels));
    }
  });
  return hashes;
}

// Equal blocks have equal hashes, so each thread takes a range of hashes and shares nothing.
std::vector<uint32_t> BlockGrid::FindOriginals(uint32_t threads) const {
  constexpr uint32_t kFree = UINT32_MAX;
  const std::vector<uint32_t> hashes = Hashes(threads);
  std::vector<uint32_t> originals(size_);
  const uint64_t ranges = std::clamp(threads, 1U, size_ / kBlocksPerPiece + 1);
  InParallel(ranges, threads, [&](size_t range) {
    const auto is_mine = [&](uint32_t hash) { return hash * ranges >> 32 == range; };
    const size_t count = std::ranges::count_if(hashes, is_mine);
    std::vector<uint32_t> table(std::bit_ceil(count + count / 2 + 1), kFree);
    Strip wanted;
    Strip found;
    for (uint32_t i = 0; i < size_; ++i) {
      if (!is_mine(hashes[i])) continue;
      for (uint32_t probe = hashes[i];; ++probe) {
        uint32_t& slot = table[probe & (table.size() - 1)];
        if (slot == kFree) slot = i;
        if (slot == i || (hashes[slot] == hashes[i] && Read(slot, found) == Read(i, wanted))) {
          originals[i] = slot;
          break;
        }
      }
    }
  });
  return originals;
}

}  // namespace databuild::texture
