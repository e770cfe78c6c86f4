#pragma once
#include <vector>

#include "databuild/build/workspace.h"

namespace databuild {

/// Pulls, scans and keys: brings the source table and every asset's source hash up to date, and
/// commits. Its work follows the change. Returns the pull's diagnostics.
Result<std::vector<Diagnostic>> UpdateGraph(Workspace& workspace);

}  // namespace databuild
