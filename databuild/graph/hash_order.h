#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// Hashes every edited asset after its dependencies, in time linear in the edits, and blocks those
/// that lie on or depend on a cycle.
void HashEditedAssets(Graph& graph);

}  // namespace databuild
