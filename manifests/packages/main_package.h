#pragma once
#include "manifests/packages/package_rules.h"

namespace databuild {

/// In order, the assets that no package holds, less those that only hidden or left-out content
/// uses.
std::vector<uint32_t> RootsOfMain(const AssetGraph& graph, const std::vector<Package>& packages,
                                  const std::vector<Use>& uses, std::string_view date);

}  // namespace databuild
