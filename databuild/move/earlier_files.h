// What the assets folder held before a move that another program made.
#pragma once
#include <set>

#include "databuild/graph/graph.h"

namespace databuild {

/// The paths at or below `from` and `to`, in each record that has any at `from`: the last
/// manifests, and git's last commit with it. A record that cannot be read is passed over.
std::vector<std::set<std::string>> EarlierFiles(Graph& graph, const std::string& from,
                                                const std::string& to);

}  // namespace databuild
