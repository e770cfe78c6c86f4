// Inputs that are other assets' compiled results.
#pragma once
#include <functional>

#include "databuild/graph/graph.h"

namespace databuild {

struct NeededResult {
  /// Its digest is zero when the asset failed.
  BlobId blob;
  Settings facts;
};
/// Compiles assets whose hashes are up to date, or finds their results, with the bytes in the
/// store.
using ResultSource = std::function<std::vector<NeededResult>(const std::vector<const Asset*>&)>;

/// The assets whose results or facts this one reads.
std::vector<const Asset*> ResultTargetsOf(Graph& graph, const Asset& asset);
/// Adds those to each asset's tree, as includes, so that an equal result rebuilds nothing.
Status AddResultInputs(Graph& graph, const ResultSource& source, const std::vector<Asset*>& assets);

}  // namespace databuild
