#include "manifests/bundles/bundle_copies.h"

#include <tbb/parallel_sort.h>

#include <algorithm>

namespace databuild {

BundleContents SortContents(const std::vector<BundleItem>& items,
                            const std::vector<Digest>& digests) {
  std::vector<std::pair<uint64_t, size_t>> by_number;
  for (size_t index = 0; index < items.size(); ++index) {
    if (IsWorthSharing(items[index]))
      by_number.emplace_back(LoadRaw<uint64_t>(digests[index].view(), 0), index);
  }
  tbb::parallel_sort(by_number);
  BundleContents contents;
  std::vector<bool> is_copy(items.size());
  for (size_t first = 0, next = 1; next < by_number.size(); ++next) {
    if (by_number[next].first != by_number[first].first) first = next;
    const auto [number, original] = by_number[first];
    // Other bytes that come to the same number are not shared.
    if (first == next || digests[by_number[next].second] != digests[original]) continue;
    if (!is_copy[original])
      contents.shared.push_back({number, &items[original], &digests[original]});
    is_copy[original] = true;
    is_copy[by_number[next].second] = true;
  }
  for (size_t index = 0; index < items.size(); ++index) {
    const uint64_t guid = items[index].guid.value;
    if (is_copy[index]) {
      contents.copies.push_back({guid, LoadRaw<uint64_t>(digests[index].view(), 0)});
    } else {
      contents.single.push_back({guid, &items[index], &digests[index]});
    }
  }
  return contents;
}

}  // namespace databuild
