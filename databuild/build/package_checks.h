// A configuration's packages, and the checks on them that need more than its manifest.
#pragma once
#include <string>
#include <vector>

#include "databuild/build/workspace.h"
#include "manifests/budgets.h"
#include "manifests/leak_gate.h"

namespace databuild {

/// With the package files and secret fields of assets that the configuration's environment leaves
/// out, which guard their words all the same.
Result<PackageSet> LoadPackages(Workspace& workspace, const Configuration& configuration,
                                const ManifestReader& manifest);

/// The project's `[[budget]]` tables.
Result<std::vector<Budget>> ReadBudgets(const Workspace& workspace);
/// An error for each one exceeded. Reads nothing while the manifest and budgets stay as they
/// passed.
Result<std::vector<Diagnostic>> CheckBudgets(Workspace& workspace,
                                             const Configuration& configuration,
                                             const ManifestReader& manifest);

/// The leak gate, over `files` and the project's executables too.
Result<GateResult> AuditPackages(Workspace& workspace, const PackageSet& set,
                                 const std::string& date, std::vector<std::string> files);

}  // namespace databuild
