#pragma once
#include "databuild/graph/parts.h"
#include "databuild/graph/patterns.h"

namespace databuild {

/// Scans a file and its includes, and resolves what they name. Scans are cached by content. Threads
/// may analyse different assets at once: this reads other assets' files, names and traits, and
/// writes only `asset.analysis`.
void Analyze(Graph& graph, PatternMatches& patterns, Asset& asset);

/// Adds what its split found to the analysis.
void AddSplit(Graph& graph, StoredSplit split, Asset& asset);

/// Has the provider download at once the files that Analyze will have to read.
void PrefetchForScans(Graph& graph, const std::vector<Asset*>& assets);

}  // namespace databuild
