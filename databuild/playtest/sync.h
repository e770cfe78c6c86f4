#pragma once
#include "databuild/playtest/sync_target.h"
#include "databuild/serve/frozen_source.h"

namespace databuild::serve {

struct SyncReport {
  std::vector<std::string> sent;
  uint64_t bytes = 0;
  size_t transfers = 0;
  /// Blobs.
  size_t removed = 0;
  /// Files of `assets/`, which are made at the destination and so are not among the above.
  size_t assets_written = 0;
  size_t assets_removed = 0;
};

/// Blobs go first and the manifest last, so the destination holds a whole build at every moment.
Result<SyncReport> Sync(const FrozenSource& source, BlobStore& store, SyncTarget& target);

}  // namespace databuild::serve
