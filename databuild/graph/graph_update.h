#pragma once
#include <vector>

#include "databuild/graph/result_inputs.h"
#include "databuild/jobs/executor.h"

namespace databuild {

struct GraphOptions {
  /// Absolute folders that hold no assets, wherever they are.
  std::vector<std::string> other_folders;
  /// A change to databuild.ids is an error.
  bool frozen = false;
};

/// What one build asks of an update.
struct GraphRequest {
  ResultSource results;
  /// Chooses importers to run again, whatever is cached. May be empty.
  std::function<bool(const Asset&)> imports_again;
  /// When set, the update is a preview: it runs no split or import, and saves no id. This hears of
  /// each split that the cache lacks, with its key.
  std::function<void(const Asset&, const Hash&)> put_off;
};

/// Pulls, scans, imports and keys: brings the source table and every asset's source hash up to
/// date. Its work follows the change. The edits are left in `graph.assets`, to be saved. Returns
/// the pull's diagnostics.
Result<std::vector<Diagnostic>> UpdateGraph(Graph& graph, Executor& executor,
                                            const GraphOptions& options,
                                            const GraphRequest& request);

}  // namespace databuild
