#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// A feeder is wanted while something refers to it at run time, or while it feeds nothing and a
/// package's roots match it. Settles those that the edits bear on, and changes nothing in a key.
void SettleFeeders(Graph& graph);

}  // namespace databuild
