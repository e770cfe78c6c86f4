#pragma once
#include <string>
#include <vector>

#include "databuild/build/source_guards.h"
#include "manifests/budgets.h"

namespace databuild {

/// The project's `[[budget]]` tables.
Result<std::vector<Budget>> ReadBudgets(const Workspace& workspace);
/// An error for each one exceeded. Reads nothing while the sources, the budgets and the day stay as
/// they passed.
Result<std::vector<Diagnostic>> CheckBudgets(Workspace& workspace, GuardReader& guards,
                                             const Configuration& configuration,
                                             const ManifestReader& manifest,
                                             const std::string& date);

}  // namespace databuild
