#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// Hashes every edited asset after its dependencies, in time linear in the edits.
void HashEditedAssets(Graph& graph);
/// After the last of those: blocks the assets that lie on or depend on a cycle, and notes why each
/// hash has changed.
void NoteCyclesAndChanges(Graph& graph);

}  // namespace databuild
