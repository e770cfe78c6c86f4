// Parts' bytes lie in the store, but need not: a split may have come from the shared cache.
#pragma once
#include <optional>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

struct StoredSplit {
  std::vector<StoredPart> parts;
  std::vector<JobDiagnostic> diagnostics;
  DATABUILD_FIELDS(parts, diagnostics)
};

/// Runs the builder's Split, and stores the parts' bytes. Any thread may call this.
Result<StoredSplit> RunSplit(Graph& graph, const Asset& asset);

/// The blob that the asset is compiled from, when that is not a source file.
std::optional<BlobId> PartBlobOf(const Asset& asset);

/// Brings the assets' part blobs into the store, by splitting again, or else from the farm.
void RestoreParts(Graph& graph, const std::vector<const Asset*>& assets);

}  // namespace databuild
