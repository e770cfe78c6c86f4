// One request of a game, and the results that it gets.
#pragma once
#include <map>

#include "runtime/client/provider.h"

namespace databuild::client {

struct LoadedAsset {
  /// The delivery's snapshot owns it.
  const ManifestEntry* entry = nullptr;
  Bytes bytes;
  Digest digest;
};

/// What the game has been given of one load.
struct Holding {
  SnapshotPointer snapshot;
  /// Zeros for one that has never built.
  std::map<Guid, Digest> digests;
  /// Those that `snapshot` does not have.
  std::vector<Guid> lacking;
};

struct Load {
  uint64_t id = 0;
  Target target;
  bool with_references = false;
  bool once = false;
  SnapshotPointer pinned;
  databuild_callback callback = nullptr;
  void* user = nullptr;
  std::stop_source cancel;
  Clock::time_point start = Clock::now();
};

struct Delivery {
  std::shared_ptr<const Load> load;
  SnapshotPointer snapshot;
  Status status;
  std::vector<LoadedAsset> assets;
  bool reloaded = false;
  /// No other follows for this load.
  bool last = false;
};

struct Selection {
  /// Those to read, `wanted` first.
  std::vector<const ManifestEntry*> entries;
  std::vector<const ManifestEntry*> failed;
  std::vector<Guid> lacking;
};

/// Those of `wanted`, and perhaps of all that they refer to, that are not `held` as they are.
Result<Selection> Select(const Snapshot& snapshot, std::vector<Guid> wanted, bool with_references,
                         const std::map<Guid, Digest>& held, const std::stop_token& stop);
Result<LoadedAsset> ReadAsset(const Snapshot& snapshot, const ManifestEntry& entry,
                              const std::stop_token& stop);

}  // namespace databuild::client
