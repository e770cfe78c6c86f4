#pragma once
#include <functional>

#include "databuild/driver/engine.h"

namespace databuild {

/// Loads the project as it now is, and holds its build lock during the call. A program that runs
/// for long takes one of these, so that it keeps no other command waiting.
using WithEngine = std::function<Status(const std::function<Status(Engine&)>&)>;

}  // namespace databuild
