#pragma once
#include "databuild/graph/result_inputs.h"
#include "databuild/jobs/executor.h"

namespace databuild {

/// A ResultSource. Results are those of the project's first target in shipping, so that no stripped
/// field reaches another asset.
std::vector<NeededResult> ObtainNeededResults(Graph& graph, Executor& executor,
                                              const std::vector<const Asset*>& assets);

}  // namespace databuild
