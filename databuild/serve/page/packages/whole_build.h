#pragma once
#include "databuild/serve/blobs.h"
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/packages/treemap.h"

namespace databuild::serve {

/// The last whole build, by whichever process made it, and those before. Any thread may call any
/// method, and the work is that thread's.
class WholeBuild {
 public:
  WholeBuild(LiveBuild& build, Blobs& blobs) : build_(build), blobs_(blobs) {}

  /// Indexes a manifest that is new. The error codes::kNoManifest when there has been no whole
  /// build.
  Result<std::shared_ptr<const Treemap>> Last(const LiveProject& live);
  /// Oldest first: each manifest's `time`, `assets`, `bytes`, and bytes by type.
  Result<Json> Sizes(const LiveProject& live);

 private:
  Result<Json> SizesOf(const Digest& root, BlobStore& store, const ManifestIndex& last,
                       std::map<Digest, uint64_t>& used);

  LiveBuild& build_;
  Blobs& blobs_;
  std::mutex last_mutex_;  // Guards the next three.
  std::shared_ptr<const Treemap> last_;
  /// Of what its packages were last checked against, and of the guards that they came from.
  Hash checked_for_;
  Hash guards_;
  std::mutex sizes_mutex_;
  std::map<Digest, uint64_t> shard_bytes_;  // Guarded by sizes_mutex_.
};

}  // namespace databuild::serve
