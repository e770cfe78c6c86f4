#pragma once
#include "databuild/upkeep/state.h"

namespace databuild {

struct DiskItem {
  /// "branch", "cache", "downloads", "logs", "manifests", "bundles" or "workspace".
  std::string kind;
  std::string name;
  uint64_t bytes = 0;
  uint64_t freed = 0;
};

struct CleanRequest {
  /// Seconds since 1970. What has not been written since then goes.
  int64_t before = 0;
  /// For the cache, the branches, the downloads and the logs together.
  std::optional<uint64_t> size;
  bool dry_run = false;
};

/// Never removes what the current branch, a manifest, a server or a playtest names, or anything
/// outside the state and cache folders. With nothing asked for, it only measures. The caller has
/// the StateLock.
Result<std::vector<DiskItem>> Clean(const OpenProject& open, const std::string& cache,
                                    const CleanRequest& request);

/// Cleans a cache that has passed the project's limit, unless a build is using it. Returns the
/// bytes freed.
Result<uint64_t> KeepCacheWithinLimit(const OpenProject& open, const std::string& cache);

}  // namespace databuild
