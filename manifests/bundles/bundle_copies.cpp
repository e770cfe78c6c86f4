#include "manifests/bundles/bundle_copies.h"

#include <map>
#include <unordered_map>

namespace databuild {

Result<BundleContents> SortContents(const std::vector<BundleItem>& items, BlobStore& store) {
  std::vector<Digest> digests;
  std::unordered_map<Digest, size_t> counts;
  for (const BundleItem& item : items) {
    DB_ASSIGN(digests.emplace_back(), ShippedDigest(store, item));
    if (IsWorthSharing(item)) ++counts[digests.back()];
  }
  BundleContents contents;
  std::map<uint64_t, size_t> first_by_number;
  for (size_t index = 0; index < items.size(); ++index) {
    const Digest& digest = digests[index];
    const auto number = LoadRaw<uint64_t>(digest.view(), 0);
    // Other bytes that come to the same number are not shared.
    if (counts[digest] > 1 &&
        digests[first_by_number.try_emplace(number, index).first->second] == digest) {
      contents.copies.push_back({items[index].guid.value, number});
    } else {
      contents.single.push_back({items[index].guid.value, &items[index]});
    }
  }
  for (const auto& [number, index] : first_by_number) {
    contents.shared.push_back({number, &items[index]});
  }
  return contents;
}

}  // namespace databuild
