// Where blocks end. An edit moves only the cuts next to it, which is what keeps patches small.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/bytes.h"

namespace databuild {

/// SplitMix64's output function.
constexpr uint64_t Scramble(uint64_t value) {
  value += 0x9E3779B97F4A7C15;
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

/// A rolling hash whose high bits depend on the last 64 bytes.
class GearHash {
 public:
  static constexpr size_t kWindow = 64;

  explicit GearHash(uint64_t salt);
  uint64_t Roll(uint64_t hash, char byte) const {
    return (hash << 1) + table_[static_cast<uint8_t>(byte)];
  }

 private:
  std::array<uint64_t, 256> table_{};
};

inline constexpr size_t kMaxPiece = 32 << 10;

/// The size of the first piece of a large value. `bytes` is all that is left of it, or at least
/// kMaxPiece of that.
size_t FirstPieceSize(const GearHash& gear, ByteView bytes);

struct Groupable {
  uint64_t weight = 0;
  /// For a cut after this item. It must not depend on the item's position.
  uint64_t priority = 0;
};

/// Cuts at the highest priority, again and again, until each group is within `limit` or is one
/// item. Returns where each group ends.
std::vector<size_t> CutIntoGroups(std::span<const Groupable> items, uint64_t limit);

}  // namespace databuild
