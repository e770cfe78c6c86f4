// What the page shows of one asset. Each builds it if need be, as a client's request would.
#pragma once
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

struct Built {
  const Asset* asset = nullptr;
  /// The last good one. Null, too, for a file that the configuration does not take.
  const ManifestEntry* entry = nullptr;
};

/// For a task of the live build. `word` is a path or a GUID.
Result<Built> BuildOne(Engine& engine, LiveSet& live, const LiveProject& project,
                       const std::string& word);

/// Its explanation, with long lists cut to a page that starts at `skip`, and its `compiled` blob.
Result<Json> DescribeAsset(LiveBuild& build, const std::string& path, size_t skip);

}  // namespace databuild::serve
