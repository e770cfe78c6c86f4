#pragma once
#include "databuild/ship/ship.h"

namespace databuild {

LooseFiles AllFiles(const ManifestReader& manifest, const PackageSet& set);

/// What the plain bundles among `plans` hold, as a manifest of its own in the same store.
Result<LooseFiles> ReadableWithoutKeys(const ManifestReader& manifest, const PackageSet& set,
                                       const std::vector<BundlePlan>& plans, std::string_view date);

}  // namespace databuild
