#pragma once
#include <string>
#include <vector>

#include "databuild/ship/source_guards.h"
#include "manifests/packages/budgets.h"

namespace databuild {

/// The project's `[[budget]]` tables.
Result<std::vector<Budget>> ReadBudgets(const Graph& graph);
/// An error for each one exceeded. Reads nothing while the sources, the budgets and the day stay as
/// they passed, and only the edits while those add fewer bytes than every budget had to spare.
Result<std::vector<Diagnostic>> CheckBudgets(Graph& graph, GuardReader& guards,
                                             const Configuration& configuration,
                                             const ManifestReader& manifest,
                                             const std::string& date);

}  // namespace databuild
