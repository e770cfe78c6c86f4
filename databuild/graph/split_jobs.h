#pragma once
#include <functional>

#include "databuild/graph/graph.h"
#include "databuild/jobs/executor.h"

namespace databuild {

/// Adds each asset's split to its analysis: from the cache, or else by a job, of which assets with
/// equal inputs share one. Those that `again` accepts pass over the cache; it may be empty. For
/// `put_off`, see GraphRequest.
void SplitAssets(Graph& graph, Executor& executor, const std::vector<Asset*>& assets,
                 const std::function<bool(const Asset&)>& again,
                 const std::function<void(const Asset&, const Hash&)>& put_off);

}  // namespace databuild
