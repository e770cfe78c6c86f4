#pragma once
#include "databuild/build/move.h"

namespace databuild {

/// MoveAssets for a workspace of a repository: one journaled operation, which checks out what it
/// changes.
Result<MoveReport> MoveTracked(Workspace& workspace, const std::string& from,
                               const std::string& to);

}  // namespace databuild
