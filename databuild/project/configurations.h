#pragma once
#include <array>
#include <string>
#include <vector>

#include "databuild/project/project.h"

namespace databuild {

/// What users asked for. Each list holds names or "all", and is empty for the default.
struct ConfigurationChoice {
  std::vector<std::string> targets;
  std::vector<std::string> environments;
  /// In the order of Project::axes.
  std::array<std::vector<std::string>, 3> audience;
};

/// Every combination, in which a target has only its own platforms. Never empty.
Result<std::vector<Configuration>> ExpandConfigurations(const Project& project,
                                                        const ConfigurationChoice& choice);

Configuration MakeConfiguration(const Project& project, const Target& target,
                                Environment environment, Specialization audience);

}  // namespace databuild
