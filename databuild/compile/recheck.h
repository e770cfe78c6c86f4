// `--audit`: compiling a sample of reused results again, to see that the caches tell the truth.
#pragma once
#include "databuild/compile/plan.h"
#include "databuild/graph/selection.h"
#include "databuild/jobs/executor.h"

namespace databuild {

struct RecheckCounts {
  size_t audited = 0;
  /// An error for each mismatch.
  std::vector<Diagnostic> diagnostics;
};

/// Takes the plan's selected rows, except those in `fresh`, which are keys of results just
/// compiled. A result that differs is copied to the quarantine folder, and the new one takes its
/// place.
Result<RecheckCounts> RecheckResults(Graph& graph, Results& results, Executor& executor,
                                     const Plan& plan, const Selection& selection,
                                     const std::unordered_set<Hash>& fresh, double percent);

}  // namespace databuild
