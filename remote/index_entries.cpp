#include "remote/index_entries.h"

#include <algorithm>

namespace databuild {

void IndexEntries::Add(const IndexEntry& entry) {
  slots_.push_back({entry.key, values_.Append(entry.value),
                    static_cast<uint32_t>(entry.value.size()), entry.period});
}

void IndexEntries::Sort() {
  std::ranges::sort(slots_, {}, &Slot::key);
  const auto same_key = [](const Slot& a, const Slot& b) { return a.key == b.key; };
  slots_.erase(std::unique(slots_.begin(), slots_.end(), same_key), slots_.end());
}

IndexEntry IndexEntries::At(size_t index) const {
  const Slot& slot = slots_[index];
  return {slot.key, values_.Read(slot.offset, slot.size), slot.period};
}

std::optional<size_t> IndexEntries::PlaceOf(const Hash& key) const {
  const auto found = std::ranges::lower_bound(slots_, key, {}, &Slot::key);
  if (found == slots_.end() || found->key != key) return std::nullopt;
  return found - slots_.begin();
}

}  // namespace databuild
