// Packages as the sources define them, so that one can be built before any manifest exists.
#pragma once
#include "databuild/serve/live_set.h"
#include "manifests/packages.h"

namespace databuild::serve {

/// Only their names, files and ids are set.
std::vector<Package> ListPackages(Workspace& workspace, const LiveSet& live);
/// Those that the configuration takes.
Result<std::vector<Guid>> RootsOf(Workspace& workspace, const LiveSet& live,
                                  const std::string& name);

}  // namespace databuild::serve
