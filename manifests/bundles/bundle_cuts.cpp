#include "manifests/bundles/bundle_cuts.h"

#include <algorithm>

namespace databuild {
namespace {

constexpr size_t kMinPiece = 8 << 10;
constexpr int kPieceBits = 13;

// Where the second part starts, or `end` when the items fit.
size_t FindCut(std::span<const Groupable> items, size_t begin, size_t end, uint64_t limit) {
  uint64_t weight = items[begin].weight;
  const size_t middle = (begin + end) / 2;
  size_t best = begin + 1;
  for (size_t cut = begin + 1; cut < end; ++cut) {
    weight += items[cut].weight;
    const uint64_t here = items[cut - 1].priority;
    const uint64_t highest = items[best - 1].priority;
    // Equal items, such as the pieces of a file of zeros, are halved.
    if (here > highest || (here == highest && cut <= middle)) best = cut;
  }
  return weight <= limit ? end : best;
}

}  // namespace

GearHash::GearHash(uint64_t salt) {
  for (size_t byte = 0; byte < table_.size(); ++byte) table_[byte] = Scramble(salt + byte);
}

size_t FirstPieceSize(const GearHash& gear, ByteView bytes) {
  const size_t end = std::min(bytes.size(), kMaxPiece);
  uint64_t hash = 0;
  for (size_t at = kMinPiece - GearHash::kWindow; at < end; ++at) {
    hash = gear.Roll(hash, bytes[at]);
    if (at >= kMinPiece && hash >> (64 - kPieceBits) == 0) return at + 1;
  }
  return end;
}

std::vector<size_t> CutIntoGroups(std::span<const Groupable> items, uint64_t limit) {
  std::vector<size_t> ends;
  std::vector<size_t> waiting{items.size()};
  for (size_t begin = 0; begin < items.size();) {
    const size_t cut = FindCut(items, begin, waiting.back(), limit);
    if (cut == waiting.back()) {
      ends.push_back(cut);
      waiting.pop_back();
      begin = cut;
    } else {
      waiting.push_back(cut);
    }
  }
  return ends;
}

}  // namespace databuild
