// The resolver's answers for a project that is built only in part.
#pragma once
#include "databuild/serve/live/live_set.h"
#include "manifests/packages/package_rules.h"

namespace databuild::serve {

/// Those that the configuration has.
std::vector<std::string> PackageNames(Engine& engine, const LiveSet& live);

struct PackageRoots {
  std::vector<Guid> guids;
  /// False for `main` while some asset is not compiled, as it holds what the others do not.
  bool exact = true;
};

/// `may_build` compiles what it takes to be exact.
Result<PackageRoots> RootsOf(Engine& engine, LiveSet& live, const std::string& name,
                             bool may_build);

}  // namespace databuild::serve
