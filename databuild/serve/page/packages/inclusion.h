#pragma once
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/packages/manifest_index.h"

namespace databuild::serve {

/// Whether the asset at `path` ships, and through what: the configuration's `standing` towards it,
/// and some of the packages that hold it or something built from it, each with a chain from a root.
Result<Json> DescribeInclusion(LiveBuild& build, const ManifestIndex& index,
                               const std::string& path);

}  // namespace databuild::serve
