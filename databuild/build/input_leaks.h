#pragma once
#include <string_view>
#include <vector>

#include "databuild/build/workspace.h"
#include "manifests/packages.h"

namespace databuild {

/// The part of the leak gate that a manifest cannot show: an error for each weaker asset that is
/// built from a guarded package's root or private file, as its `$base`, include or buffer.
std::vector<Diagnostic> FindGuardedInputs(Workspace& workspace, const PackageSet& set,
                                          std::string_view date);

}  // namespace databuild
