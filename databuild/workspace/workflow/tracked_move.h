#pragma once
#include "databuild/driver/engine.h"
#include "databuild/move/move.h"

namespace databuild {

/// MoveAssets for a workspace of a repository: one journaled operation, which checks out what it
/// changes.
Result<MoveReport> MoveTracked(Engine& engine, const std::string& from, const std::string& to);

}  // namespace databuild
