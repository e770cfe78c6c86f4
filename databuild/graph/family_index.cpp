#include "databuild/graph/family_index.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

namespace databuild {

void FamilyIndex::Clear() {
  tbb::parallel_for(size_t{0}, blocks_.size(), [&](size_t at) { blocks_[at].clear(); });
  blocks_.clear();
  spare_.clear();
  slots_ = std::vector<Slot>(kFewestSlots);
  used_ = 0;
}

size_t FamilyIndex::SlotOf(uint32_t id) const {
  // Mixed, since ids from databuild.ids may be anything, and often arrive in order.
  size_t at = id * uint64_t{0x9E3779B97F4A7C15} >> 32;
  for (at &= slots_.size() - 1; slots_[at].used && slots_[at].id != id;)
    at = (at + 1) & (slots_.size() - 1);
  return at;
}

std::optional<AssetNode*> FamilyIndex::Find(uint32_t id) const {
  const Slot& slot = slots_[SlotOf(id)];
  return slot.used ? std::optional(slot.first) : std::nullopt;
}

AssetNode* FamilyIndex::NewNode() {
  if (spare_.empty()) {
    constexpr size_t kMostDoublings = 11;
    if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
      const size_t nodes = kFewestSlots << std::min(blocks_.size(), kMostDoublings);
      blocks_.emplace_back().reserve(nodes);
    }
    return &blocks_.back().emplace_back();
  }
  AssetNode* const node = spare_.back();
  spare_.pop_back();
  return node;
}

void FamilyIndex::GiveBack(AssetNode* node) {
  *node = {};
  spare_.push_back(node);
}

AssetNode*& FamilyIndex::Add(uint32_t id) {
  if (used_ * 10 > slots_.size() * 7) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.used) slots_[SlotOf(slot.id)] = slot;
    }
  }
  Slot& slot = slots_[SlotOf(id)];
  if (!std::exchange(slot.used, true)) ++used_;
  slot.id = id;
  return slot.first;
}

}  // namespace databuild
