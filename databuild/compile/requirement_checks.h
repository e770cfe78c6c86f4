// Budgets and requirements, which read the facts of compiled assets and so are in no key. The
// branch database keeps two lists of hints, so that checking follows the change: who has a
// requirement on each asset, and who was last seen to miss one. What is reported is always worked
// out afresh.
#pragma once
#include <vector>

#include "databuild/compile/plan.h"

namespace databuild {

struct WrittenRow {
  int64_t compiler = 0;
  const Asset* asset = nullptr;
  const CompiledRow* row = nullptr;
};

/// Checks these rows, which are stored already, and those that have requirements on them.
void UpdateRequirementChecks(Graph& graph, Results& results,
                             const std::vector<WrittenRow>& written);

struct Violation {
  int64_t compiler = 0;
  const Asset* asset = nullptr;
  Diagnostic diagnostic;
};

/// Among the rows that the plan takes.
std::vector<Violation> FindViolations(Graph& graph, Results& results, const Plan& plan);

}  // namespace databuild
