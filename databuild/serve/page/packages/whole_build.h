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
  /// Indexes an earlier one, and keeps nothing. It is quickest when `similar` is a neighbour's.
  /// Last must have succeeded before.
  Result<std::unique_ptr<ManifestIndex>> Past(const LiveProject& live, const PastManifest& past,
                                              const ManifestIndex& similar);

 private:
  Status ReadRules(std::string date);

  LiveBuild& build_;
  Blobs& blobs_;
  std::mutex mutex_;  // Guards all below.
  std::shared_ptr<const Treemap> last_;
  /// Of what it was last checked against.
  Hash checked_for_;
  PackageRules rules_;
  /// The graph's shape when the guards' `uses` were found. Empty when they must be found again.
  Bytes uses_shape_;
};

}  // namespace databuild::serve
