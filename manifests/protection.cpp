#include "manifests/protection.h"

#include <fmt/core.h>

#include <algorithm>

namespace databuild {
namespace {

// Each needs a search for its chain.
constexpr size_t kMostReportedPerPackage = 50;

// Two keys may both list an asset on purpose. It is then stored under each.
bool IsSharedOnPurpose(const Package& other, const Package& guarded, uint32_t entry) {
  return !other.key.empty() && !guarded.key.empty() && other.key != guarded.key &&
         other.ships == guarded.ships && std::ranges::binary_search(other.roots, entry) &&
         !std::ranges::binary_search(guarded.private_entries, entry);
}

Diagnostic Reached(const PackageSet& set, const Package& guarded, const Package& weaker,
                   uint32_t entry) {
  const std::vector<uint32_t> chain = set.ChainTo(weaker, entry);
  const bool is_root = std::ranges::binary_search(guarded.roots, entry);
  const std::string& file = set.entries[entry].file();
  return Error("leak-reach",
               fmt::format("'{}' is {} package {}, but package {} reaches it: {}", file,
                           is_root ? "a root of" : "private to", DescribePackage(guarded),
                           DescribePackage(weaker), set.Describe(chain)),
               chain.size() > 1 ? "remove the last reference of the chain, or make it a weakref"
                                : "narrow the roots of the weaker package")
      .In(chain.size() > 1      ? set.entries[chain.end()[-2]].file()
          : weaker.file.empty() ? file
                                : weaker.file);
}

}  // namespace

bool IsGuarded(const PackageDefinition& package, std::string_view date) {
  return !package.key.empty() || package.ships > date;
}

bool IsWeaker(const PackageDefinition& content, const PackageDefinition& guarded,
              std::string_view date) {
  if (content.ships == kNeverShips) return false;
  if (guarded.ships > date && content.ships < guarded.ships) return true;
  if (guarded.key.empty() || content.key == guarded.key) return false;
  return content.key.empty() || content.ships <= guarded.ships;
}

const Package* WeakerPackageOf(const PackageSet& set, uint32_t entry,
                               const PackageDefinition& guarded, std::string_view date) {
  for (const uint32_t index : set.packages_of[entry]) {
    if (IsWeaker(set.packages[index], guarded, date)) return &set.packages[index];
  }
  return nullptr;
}

std::string DescribePackage(const PackageDefinition& package) {
  const std::string key = package.key.empty() ? "plain" : "key " + package.key;
  if (package.ships == kNeverShips) return fmt::format("'{}' (not shipping)", package.name);
  return fmt::format("'{}' ({}{})", package.name,
                     package.ships.empty() ? "" : "ships " + package.ships + ", ", key);
}

std::vector<Diagnostic> FindReachedAssets(const PackageSet& set, std::string_view date) {
  std::vector<Diagnostic> leaks;
  for (const Package& guarded : set.packages) {
    if (!IsGuarded(guarded, date)) continue;
    std::vector<uint32_t> watched;
    std::ranges::set_union(guarded.roots, guarded.private_entries, std::back_inserter(watched));
    size_t found = 0;
    for (const uint32_t entry : watched) {
      const auto weaker = std::ranges::find_if(set.packages_of[entry], [&](uint32_t index) {
        return IsWeaker(set.packages[index], guarded, date) &&
               !IsSharedOnPurpose(set.packages[index], guarded, entry);
      });
      if (weaker == set.packages_of[entry].end() || ++found > kMostReportedPerPackage) continue;
      leaks.push_back(Reached(set, guarded, set.packages[*weaker], entry));
    }
    if (found > kMostReportedPerPackage) {
      leaks.push_back(
          Error("leak-reach",
                fmt::format("{} more of its assets are reached", found - kMostReportedPerPackage),
                "correct the others first")
              .In(guarded.file));
    }
  }
  return leaks;
}

}  // namespace databuild
