// The resolver's answers for a project that is built only in part.
#pragma once
#include "databuild/driver/engine.h"
#include "manifests/packages/package_rules.h"

namespace databuild::serve {

/// Those that the configuration has.
std::vector<std::string> PackageNames(Engine& engine, const Configuration& configuration);

struct PackageRoots {
  std::vector<Guid> guids;
  /// False for `main` while some asset is not compiled, as it holds what the others do not.
  bool exact = true;
};

/// `before_main` is called for `main`, whose roots depend on every asset's result.
Result<PackageRoots> RootsOf(Engine& engine, const Configuration& configuration,
                             const std::string& name, const std::function<Status()>& before_main);

}  // namespace databuild::serve
