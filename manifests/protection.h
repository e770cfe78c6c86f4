// Which packages give away which. See docs/shipping.md.
#pragma once
#include <string>
#include <string_view>

#include "manifests/packages.h"

namespace databuild {

/// It has a key, or its date has not come.
bool IsGuarded(const PackageDefinition& package, std::string_view date);
/// Players can read `content` sooner or more easily than `guarded`.
bool IsWeaker(const PackageDefinition& content, const PackageDefinition& guarded,
              std::string_view date);
/// The first of an entry's packages that is weaker than `guarded`, or null.
const Package* WeakerPackageOf(const PackageSet& set, uint32_t entry,
                               const PackageDefinition& guarded, std::string_view date);
/// "'winter' (ships 2027-03-01, key winter)".
std::string DescribePackage(const PackageDefinition& package);

/// An error for each root or private asset of a guarded package that a weaker package reaches.
std::vector<Diagnostic> FindReachedAssets(const PackageSet& set, std::string_view date);

}  // namespace databuild
