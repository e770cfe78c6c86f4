#pragma once

#include <string>
#include <vector>

#include "databuild/project/project.h"

namespace databuild {

/// Every combination, in which a target has only its own platforms. Never empty.
Result<std::vector<Configuration>> ExpandConfigurations(const Project& project,
                                                        const ConfigurationChoice& choice);
/// All that a build could be asked for, `dev` included.
Result<std::vector<Configuration>> EveryConfiguration(const Project& project);

}  // namespace databuild
