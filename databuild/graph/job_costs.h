// What a step will take, known before its files are read. Any thread may call these.
#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// `file` is an index in the asset's tree.
uint64_t ScanMemory(Graph& graph, const Asset& asset, size_t file);
Cost SplitCost(Graph& graph, const Asset& asset);
Cost CompileCost(Graph& graph, const Asset& asset, const Settings& options);

}  // namespace databuild
