#pragma once
#include <functional>
#include <vector>

#include "databuild/compile/plan.h"
#include "manifests/packages/package_rules.h"

namespace databuild {

/// Of these types, the files that a configuration does not take: for their stage, its region, or
/// another file of the same asset.
std::vector<const Asset*> LeftOutFiles(Graph& graph, const Configuration& configuration,
                                       const std::function<bool(TypeId)>& wanted);

/// How assets use each other, besides strong references. Nothing when the configuration hides and
/// leaves out nothing; otherwise this reads every asset.
std::vector<Use> FindUses(Graph& graph, Results& results, const Configuration& configuration);

}  // namespace databuild
