// `databuild mv` after another program, such as `git mv`, has moved the files.
#pragma once
#include "databuild/move/move.h"

namespace databuild {

/// As PlanMove, for a plain folder. Its renames are the sidecars that were left behind, and its
/// rewrites are by new path. Nullopt unless `from` is gone, `to` is there, and something shows that
/// `from` once was: a slip of the keys must not change an asset's GUID.
Result<std::optional<MovePlan>> PlanRepair(Graph& graph, const std::string& from,
                                           const std::string& to);

}  // namespace databuild
