// Assets whose bytes are equal, which a bundle stores once.
#pragma once
#include "manifests/bundles/bundle_plan.h"

namespace databuild {

struct StoredItem {
  /// The asset's GUID, or the number of shared bytes.
  uint64_t key = 0;
  const BundleItem* item = nullptr;
  const Digest* shipped = nullptr;
};

struct ItemCopy {
  uint64_t guid = 0;
  uint64_t number = 0;
};

/// Each list is in order of its first field. No copy owns the shared bytes, so one that goes
/// changes nothing for the others.
struct BundleContents {
  std::vector<StoredItem> single;
  std::vector<ItemCopy> copies;
  std::vector<StoredItem> shared;
};

/// `items` are in GUID order, with their shipped `digests`. Both must outlive the result.
BundleContents SortContents(const std::vector<BundleItem>& items,
                            const std::vector<Digest>& digests);

}  // namespace databuild
