// Which packages give away which. See docs/shipping.md.
#pragma once
#include <string>
#include <string_view>

#include "manifests/gate/chains.h"

namespace databuild {

/// Players can read `content` sooner or more easily than `guarded`.
bool IsWeaker(const PackageDefinition& content, const PackageDefinition& guarded,
              std::string_view date);
/// The first of an entry's packages that is weaker than `guarded`, or null.
const Package* WeakerPackageOf(const PackageSet& set, uint32_t entry,
                               const PackageDefinition& guarded, std::string_view date);
/// "'winter' (ships 2027-03-01, key winter)".
std::string DescribePackage(const PackageDefinition& package);

/// An `allow` entry is a pattern of paths, or else a phrase.
bool IsPathAllowance(std::string_view allowed);
bool AllowsPath(const std::vector<std::string>& allow, std::string_view path);

/// An error for each package whose key an earlier one releases.
std::vector<Diagnostic> FindEarlyKeys(const PackageSet& set, std::string_view date, Chains& chains);
/// An error for each root or private asset of a guarded package that a weaker package reaches.
std::vector<Diagnostic> FindReachedAssets(const PackageSet& set, std::string_view date,
                                          Chains& chains);

}  // namespace databuild
