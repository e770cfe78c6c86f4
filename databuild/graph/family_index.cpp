#include "databuild/graph/family_index.h"

#include <tbb/parallel_for.h>

#include <utility>

namespace databuild {

FamilyIndex::~FamilyIndex() {
  tbb::parallel_for(tbb::blocked_range<size_t>(0, slots_.size(), 4096), [&](const auto& range) {
    for (size_t at = range.begin(); at < range.end(); ++at) slots_[at].first.reset();
  });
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
  return slot.used ? std::optional(slot.first.get()) : std::nullopt;
}

std::unique_ptr<AssetNode>& FamilyIndex::Add(uint32_t id) {
  if (used_ * 10 > slots_.size() * 7) {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.used) slots_[SlotOf(slot.id)] = std::move(slot);
    }
  }
  Slot& slot = slots_[SlotOf(id)];
  if (!std::exchange(slot.used, true)) ++used_;
  slot.id = id;
  return slot.first;
}

}  // namespace databuild
