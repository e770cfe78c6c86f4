// What the page shows of one asset. Each builds it if need be, as a client's request would.
#pragma once
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/manifest_index.h"

namespace databuild::serve {

/// Its explanation, with long lists cut to a page that starts at `skip`, and its `compiled` blob.
Result<Json> DescribeAsset(LiveBuild& build, const std::string& path, size_t skip);

/// Some of the packages that hold it, each with a chain from a root.
Json WhyIncluded(const ManifestIndex& index, Guid guid);

/// A texture's source, scaled down: a 32-bit width and height, and then RGBA bytes.
Result<Bytes> Thumbnail(LiveBuild& build, const std::string& path);

}  // namespace databuild::serve
