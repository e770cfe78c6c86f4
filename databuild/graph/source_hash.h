// What goes into an asset's key, and the same inputs compared, for `databuild explain`. An asset's
// own path and id are in no key, so a moved or copied file finds its earlier result.
#pragma once
#include <string>
#include <vector>

#include "databuild/graph/asset.h"

namespace databuild {

/// Covers the asset's file, settings and includes: all that a split sees.
Hash IncludeHash(const Asset& asset);
/// Sets `tree_hash` and `source_hash`. Its dependencies' tree hashes must have been filled in.
void ComputeHashes(Asset& asset);
/// The source hash under a target's own settings. The target may be empty.
Hash SourceHashFor(const Asset& asset, std::string_view target);

/// Which of the inputs that the hashes cover differ. `type` is the name of the asset's type.
std::vector<Change> DescribeChanges(const Asset& before, const Asset& after, std::string_view type);
/// A line such as "`what`mips changed from true to false" for each value that differs.
std::vector<std::string> Differences(std::string_view what, const Settings& before,
                                     const Settings& after);

}  // namespace databuild
