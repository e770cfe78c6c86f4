#pragma once
#include <string_view>
#include <vector>

#include "manifests/bundles/bundle_plan.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// Sorts what ships on `date` into bundles: one for each plain package, one for what several of
/// those share, and one for each key. Puts each package's list of assets in the store, to ship too.
Result<std::vector<BundlePlan>> PlanBundles(const PackageSet& set, std::string_view date,
                                            BlobStore& store);

/// The bundles that hold an asset: one plain one, one for each key, or none.
using HomesOfAsset = std::function<std::vector<BundlePlan*>(Guid)>;
/// Adds an entry to each of its homes, and its fix-ups to those of what it refers to weakly.
void AddToPlans(const ManifestEntry& entry, const std::vector<BundlePlan*>& homes,
                const HomesOfAsset& homes_of);

}  // namespace databuild
