// What the page shows of one asset. It is built if need be, as a client's request would.
#pragma once
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

/// Its explanation, with long lists cut to a page that starts at `skip`, and its `compiled` blob.
Result<Json> DescribeAsset(LiveBuild& build, const std::string& path, size_t skip);

}  // namespace databuild::serve
