#pragma once
#include <vector>

#include "databuild/build/workspace.h"

namespace databuild {

enum class Saving : uint8_t { kNow, kLater };

/// Pulls, scans and keys: brings the source table and every asset's source hash up to date, and
/// unless that is left for later, commits. Its work follows the change. Returns the pull's
/// diagnostics.
Result<std::vector<Diagnostic>> UpdateGraph(Workspace& workspace, Saving saving = Saving::kNow);

}  // namespace databuild
