// The part of the leak gate that a manifest cannot show.
#pragma once
#include <string_view>
#include <vector>

#include "databuild/compile/results.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// For one state of the graph.
class SourceLeaks {
 public:
  explicit SourceLeaks(Graph& graph) : graph_(graph) {}

  /// An error for each weaker asset that is built from a guarded package's root or private file, as
  /// its `$base`, include or buffer, or from a copy of one; and for each copy among `files`.
  Result<std::vector<Diagnostic>> Find(const PackageSet& set, std::string_view date,
                                       const std::vector<std::string>& files);

 private:
  /// The assets whose own file may have this digest. The first call reads every asset.
  std::vector<const Asset*> HoldersOf(const Digest& digest);

  Graph& graph_;
  std::vector<std::pair<uint64_t, AssetKey>> by_digest_;
};

}  // namespace databuild
