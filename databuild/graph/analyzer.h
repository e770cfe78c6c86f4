#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// Scans a file and its includes, resolves what they name, and cuts out its parts. Scans and splits
/// are cached by content. Threads may analyse different assets at once: this reads other assets'
/// files, names and traits, and writes only `asset.analysis`.
void Analyze(Graph& graph, Asset& asset);

/// Has the origin download at once the files that Analyze will have to read.
void PrefetchForScans(Graph& graph, const std::vector<Asset*>& assets);

}  // namespace databuild
