#pragma once
#include "manifests/bundles/bundle_folder.h"
#include "manifests/output_folder.h"

namespace databuild {

/// Writes each asset of the open bundles under its path in `out`, an OutputFolder, and returns how
/// many there were. A path that would leave the folder is refused before any asset is written.
Result<size_t> ExtractBundles(const BundleFolder& bundles, const std::string& out,
                              Leftovers leftovers);

}  // namespace databuild
