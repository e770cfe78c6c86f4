#pragma once
#include "databuild/serve/page/packages/build_sizes.h"
#include "databuild/serve/page/packages/whole_build.h"

namespace databuild::serve {

struct TrendsPlace {
  /// Nullopt for all assets.
  std::optional<std::string> package;
  /// Ids of builds. One that is not recorded stands for the newest; `since`, for the one before.
  std::string build;
  std::string since;
  /// Lines for types, and not for packages.
  bool by_type = false;
  size_t skip = 0;
};

/// Packages' sizes over the recorded builds. Of each build it keeps only the sums. Any thread may
/// call any method.
class SizeTrends {
 public:
  explicit SizeTrends(std::shared_ptr<WholeBuild> whole_build)
      : whole_build_(std::move(whole_build)) {}

  /// The `builds`, oldest first; `lines` for the largest packages; and a page of `packages` in the
  /// chosen build. It measures for a moment, newest first, and says how many builds are `pending`.
  Result<Json> Show(const LiveProject& live, const TrendsPlace& place);
  /// A page of the assets that differ between two builds, the largest change first.
  Result<Json> Changes(const LiveProject& live, const TrendsPlace& place);

 private:
  struct Build {
    std::string id;
    PastManifest past;
    std::shared_ptr<const BuildSizes> sizes;
  };

  /// Returns how many it left for later.
  size_t Measure(const LiveProject& live, const ManifestIndex& last);
  /// The build to compare with, or null, and the chosen one. There must be a build.
  std::pair<const Build*, const Build*> Choose(const TrendsPlace& place) const;
  Json Lines(const TrendsPlace& place) const;

  const std::shared_ptr<WholeBuild> whole_build_;
  std::mutex mutex_;  // Guards all below.
  /// By id. Null for a build that the cache no longer holds.
  std::map<std::string, std::shared_ptr<const BuildSizes>> measured_;
  /// Oldest first.
  std::vector<Build> builds_;
  /// While builds are pending: the one that was measured last, which the next is most like.
  std::unique_ptr<ManifestIndex> newer_;
  /// The last list that was asked for, which is then paged.
  Bytes changes_key_;
  std::vector<SizeChange> changes_;
};

}  // namespace databuild::serve
