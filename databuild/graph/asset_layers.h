#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// The rules and sidecar tables that apply to an asset of any kind. A part's are its parent's, as
/// last saved.
Layers LayersOf(Graph& graph, const Asset& asset);

/// The traits that a source or an imported file has for a use, which may be empty.
Traits TraitsFor(Graph& graph, const Asset& asset, std::string_view use);

}  // namespace databuild
