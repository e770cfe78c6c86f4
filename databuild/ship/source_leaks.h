// The part of the leak gate that a manifest cannot show.
#pragma once
#include <map>
#include <string_view>
#include <vector>

#include "databuild/compile/results.h"
#include "manifests/digest_owners.h"
#include "manifests/gate/chains.h"

namespace databuild {

/// Executables and other files that players get too.
struct GivenFiles {
  std::vector<std::string> paths;
  std::map<Digest, std::vector<std::string>> by_digest;
};

/// Where a copy could be.
struct PossibleCopies {
  /// Of every asset's own file, and of every entry of the manifest.
  const DigestOwners& sources;
  const DigestOwners& compiled;
  const GivenFiles& given;
};

/// An error for each weaker asset that is built from a guarded package's root or private file, as
/// its `$base`, include or buffer, or from a copy of one; and for each copy among the given files.
std::vector<Diagnostic> FindSourceLeaks(Graph& graph, const PackageSet& set, std::string_view date,
                                        const PossibleCopies& copies, Chains& chains);

}  // namespace databuild
