#pragma once
#include "databuild/graph/graph.h"

namespace databuild {

/// The rules and sidecar tables that apply to an asset of any kind. A part's are its parent's, as
/// last saved.
Layers LayersOf(Graph& graph, const Asset& asset);

/// Any thread may call these two.
Traits TraitsOfSource(Graph& graph, const SourceFile& file, const Identity& identity,
                      std::string_view use = "");
Traits TraitsOfImported(Graph& graph, const Asset& importer, const StoredPart& file,
                        std::string_view use = "");
/// The traits that a source or an imported file has for a use, which may be empty.
Traits TraitsFor(Graph& graph, const Asset& asset, std::string_view use);

}  // namespace databuild
