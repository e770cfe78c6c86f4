#pragma once
#include <span>
#include <vector>

#include "builders/texture/codecs.h"

namespace databuild::texture {

/// Numbers the blocks of a texture in the order stored: by level from the smallest, then by row.
class BlockGrid {
 public:
  /// `levels` has the largest first, and outlives this.
  BlockGrid(std::span<const Image> levels, ImageSize block);

  uint32_t size() const { return size_; }
  void AppendTo(Strip& strip, uint32_t number) const;

  /// For each block, the number of the first that is equal to it, which may be its own.
  std::vector<uint32_t> FindOriginals(uint32_t threads) const;

 private:
  struct Level {
    const Image* image;
    uint32_t first_block;
    uint32_t blocks_across;
  };

  const Strip& Read(uint32_t number, Strip& scratch) const;
  std::vector<uint32_t> Hashes(uint32_t threads) const;

  ImageSize block_;
  uint32_t size_ = 0;
  std::vector<Level> levels_;  // The largest first.
};

}  // namespace databuild::texture
