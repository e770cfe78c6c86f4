#pragma once
#include "builders/registry.h"
#include "databuild/project/project.h"

namespace databuild {

/// Every asset type of a project. This is the one place that knows particular builders.
Result<BuilderRegistry> LoadBuilders(const Project& project);

}  // namespace databuild
