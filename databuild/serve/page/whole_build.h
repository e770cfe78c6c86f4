#pragma once
#include "databuild/serve/blobs.h"
#include "databuild/serve/live_build.h"
#include "databuild/serve/page/treemap.h"

namespace databuild::serve {

/// The last whole build, by whichever process made it, and those before. Any thread may call any
/// method, and the work is that thread's.
class WholeBuild {
 public:
  explicit WholeBuild(Blobs& blobs) : blobs_(blobs) {}

  /// Indexes a manifest that is new. The error "no-manifest" when there has been no whole build.
  Result<std::shared_ptr<const Treemap>> Last(const LiveProject& live);
  /// Oldest first: each manifest's `time`, `assets`, `bytes`, and bytes by type.
  Result<Json> Sizes(const LiveProject& live);

 private:
  Result<Json> SizesOf(const Digest& root, BlobStore& store, const ManifestIndex& last,
                       std::map<Digest, uint64_t>& used);

  Blobs& blobs_;
  std::mutex last_mutex_;
  std::shared_ptr<const Treemap> last_;  // Guarded by last_mutex_.
  std::mutex sizes_mutex_;
  std::map<Digest, uint64_t> shard_bytes_;  // Guarded by sizes_mutex_.
};

}  // namespace databuild::serve
