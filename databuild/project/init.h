#pragma once
#include <string>

#include "core/result.h"

namespace databuild {

/// Writes databuild.toml for the files already in `folder`, and touches nothing else. Returns what
/// to tell the user. Fails when the file exists.
Result<std::string> InitProject(const std::string& folder);

}  // namespace databuild
