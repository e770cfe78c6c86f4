// Game art repeats itself, in tiles, gradients and flat areas, and a codec spends hundreds of times
// longer on a block than a hash does. So each distinct block, over all levels, is compressed once.
#include "builders/texture/compress.h"

#include <atomic>
#include <future>
#include <span>

#include "core/digest.h"

namespace databuild::texture {
namespace {

constexpr size_t kBlocksPerStrip = 256;
// Less work than this does not repay a thread and its codec context.
constexpr size_t kStripsPerThread = 4;

/// A block's level, and its first pixel there.
struct Place {
  uint16_t level;
  uint16_t x;
  uint16_t y;
};

size_t CountBlocks(ImageSize size, ImageSize block) {
  return size_t{(size.width + block.width - 1) / block.width} *
         ((size.height + block.height - 1) / block.height);
}

class DistinctBlocks {
 public:
  DistinctBlocks(const std::vector<Image>& levels, ImageSize block)
      : levels_(levels), block_(block) {
    size_t total = 0;
    for (const Image& level : levels) total += CountBlocks(level.size, block);
    order_.reserve(total);
    std::vector<Slot> table(std::bit_ceil(total + total / 2 + 1));
    for (size_t level = 0; level < levels.size(); ++level) {
      const ImageSize size = levels[level].size;
      for (uint16_t y = 0; y < size.height; y += block.height) {
        for (uint16_t x = 0; x < size.width; x += block.width) {
          order_.push_back(FindOrAdd({static_cast<uint16_t>(level), x, y}, table));
        }
      }
    }
  }

  size_t size() const { return places_.size(); }
  /// For every block of every level, in the order stored, which distinct block it is.
  const std::vector<uint32_t>& order() const { return order_; }

  void Gather(size_t first, size_t count, Strip& strip) const {
    Gather(std::span(places_).subspan(first, count), strip);
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint32_t check = 0;
    uint32_t index = kFree;
  };

  void Gather(std::span<const Place> places, Strip& strip) const {
    strip.pixels.clear();
    strip.visible.clear();
    for (const Place place : places) {
      const Image& image = levels_[place.level];
      const ImageSize visible = {std::min(block_.width, image.size.width - place.x),
                                 std::min(block_.height, image.size.height - place.y)};
      const size_t pixel = image.pixel_bytes();
      for (uint32_t y = 0; y < block_.height; ++y) {
        const size_t row = place.y + std::min(y, visible.height - 1);
        const char* first = &image.pixels[row * image.row_bytes() + place.x * pixel];
        strip.pixels.append(first, visible.width * pixel);
        for (uint32_t x = visible.width; x < block_.width; ++x) {
          strip.pixels.append(first + (visible.width - 1) * pixel, pixel);
        }
      }
      strip.visible.push_back(visible);
    }
  }

  uint32_t FindOrAdd(Place place, std::vector<Slot>& table) {
    Gather({&place, 1}, wanted_);
    const uint64_t hash = Hash64(wanted_.pixels);
    const auto check = static_cast<uint32_t>(hash >> 32);
    for (uint64_t probe = hash;; ++probe) {
      Slot& slot = table[probe & (table.size() - 1)];
      if (slot.index == kFree) {
        slot = {check, static_cast<uint32_t>(places_.size())};
        places_.push_back(place);
        return slot.index;
      }
      if (slot.check != check) continue;
      Gather(slot.index, 1, found_);
      if (found_.pixels == wanted_.pixels && found_.visible == wanted_.visible) return slot.index;
    }
  }

  const std::vector<Image>& levels_;
  ImageSize block_;
  std::vector<Place> places_;
  std::vector<uint32_t> order_;
  Strip wanted_;
  Strip found_;
};

Result<Bytes> Compress(const DistinctBlocks& blocks, const TextureFormat& format, Quality quality,
                       uint32_t threads) {
  Bytes compressed(blocks.size() * format.block_bytes(), '\0');
  std::atomic<size_t> next = 0;
  const auto work = [&]() -> Status {
    Strip strip;
    for (size_t first = 0; (first = next.fetch_add(kBlocksPerStrip)) < blocks.size();) {
      blocks.Gather(first, std::min(kBlocksPerStrip, blocks.size() - first), strip);
      char* out = &compressed[first * format.block_bytes()];
      if (format.is_astc()) {
        DB_TRY(CompressAstc(strip, format, quality, out));
      } else if (format.encoding == Encoding::kBc7) {
        CompressBc7(strip, quality, BestInstructions(), out);
      } else {
        CompressBc(strip, format, quality, out);
      }
    }
    return {};
  };
  const size_t useful = blocks.size() / (kBlocksPerStrip * kStripsPerThread);
  std::vector<std::future<Status>> others;
  // The default policy defers the call when no thread can be started.
  for (size_t i = 1; i < std::min<size_t>(threads, useful); ++i) others.push_back(std::async(work));
  DB_TRY(work());
  for (std::future<Status>& other : others) DB_TRY(other.get());
  return compressed;
}

}  // namespace

Result<std::vector<Bytes>> EncodeLevels(std::vector<Image> levels, const TextureFormat& format,
                                        Quality quality, uint32_t threads) {
  std::vector<Bytes> encoded;
  encoded.reserve(levels.size());
  if (!format.is_compressed()) {
    for (Image& level : levels) encoded.push_back(std::move(level.pixels));
    return encoded;
  }
  const DistinctBlocks blocks(levels, format.block);
  DB_ASSIGN(const Bytes compressed, Compress(blocks, format, quality, threads));
  const size_t block_bytes = format.block_bytes();
  auto index = blocks.order().begin();
  for (const Image& level : levels) {
    Bytes& out = encoded.emplace_back(CountBlocks(level.size, format.block) * block_bytes, '\0');
    for (size_t at = 0; at < out.size(); at += block_bytes) {
      compressed.copy(&out[at], block_bytes, *index++ * block_bytes);
    }
  }
  return encoded;
}

}  // namespace databuild::texture
