// Shrinking a store. The caller keeps builds away from it.
#pragma once
#include <functional>
#include <optional>
#include <vector>

#include "core/flat_map.h"
#include "core/platform/file.h"

namespace databuild {

/// What must stay.
struct StoreRoots {
  FlatMap<Digest, bool> blobs;
  FlatMap<Hash, bool> scans;
};

struct CleanLimits {
  /// Seconds since 1970. What was stored before then goes.
  int64_t before = 0;
  /// And then the oldest, until this many bytes are freed.
  uint64_t bytes = 0;
  bool dry_run = false;
};

struct Cleaned {
  size_t blobs = 0;
  uint64_t bytes = 0;
};

/// Changes the store's identity when it removes a blob. A crash at any point loses no root.
Result<Cleaned> CleanStore(const std::string& folder, StoreRoots roots, const CleanLimits& limits);

/// Makes blobs roots of every cleaning, for as long as the file stays open.
Result<File> PinBlobs(const std::string& folder, const std::vector<Digest>& digests);

}  // namespace databuild
