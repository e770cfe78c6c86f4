// Sums of one build, and differences between two.
#pragma once
#include "databuild/serve/page/packages/manifest_index.h"

namespace databuild::serve {

struct SizeSum {
  uint64_t bytes = 0;
  uint32_t assets = 0;
  /// Of the assets, and a package's own file.
  uint32_t failed = 0;
};
using SizeSums = std::map<std::string, SizeSum>;

struct BuildSizes {
  explicit BuildSizes(const ManifestIndex& index);

  /// Nullopt stands for all assets. Zeros for a package that the build lacks.
  SizeSum Of(const std::optional<std::string>& package) const;

  SizeSum total;
  SizeSums packages;
  SizeSums types;
};

struct SizeChange {
  int64_t growth() const { return static_cast<int64_t>(after.value_or(0) - before.value_or(0)); }

  std::string path;
  /// The asset to open. Empty when it has left the build.
  std::string opens;
  /// Nullopt where the package lacks it.
  std::optional<uint64_t> before;
  std::optional<uint64_t> after;
  bool failed = false;
};

/// The assets that came to a package, left it, changed size or began to fail, the largest change
/// first. Nullopt stands for all assets.
std::vector<SizeChange> SizeChangesBetween(const ManifestIndex& before, const ManifestIndex& after,
                                           const std::optional<std::string>& package);

}  // namespace databuild::serve
