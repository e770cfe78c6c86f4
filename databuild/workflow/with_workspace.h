#pragma once
#include <functional>

#include "databuild/build/workspace.h"

namespace databuild {

/// Loads the project as it now is, and holds its build lock during the call. A program that runs
/// for long takes one of these, so that it keeps no other command waiting.
using WithWorkspace = std::function<Status(const std::function<Status(Workspace&)>&)>;

}  // namespace databuild
