#include "manifests/gate/protection.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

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
                   uint32_t entry, Chains& chains) {
  const Chain chain = Chain::To(set, weaker, entry);
  const bool is_referred_to = chain.files.size() > 1;
  const bool is_root = std::ranges::binary_search(guarded.roots, entry);
  const std::string& file = set.entries[entry].file();
  const Diagnostic leak =
      Error(codes::kLeakReach,
            fmt::format("'{}' is {} package {}, but package {} reaches it", file,
                        is_root ? "a root of" : "private to", DescribePackage(guarded),
                        DescribePackage(weaker)),
            is_referred_to ? "remove the last reference of the chain, or make it a weakref"
                           : "narrow the roots of the weaker package")
          .In(is_referred_to        ? chain.files.end()[-2]
              : weaker.file.empty() ? file
                                    : weaker.file);
  return chains.Attach(leak, chain);
}

}  // namespace

bool IsWeaker(const PackageDefinition& content, const PackageDefinition& guarded,
              std::string_view date) {
  if (content.left_out) return false;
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
  if (package.left_out) return fmt::format("'{}' (not shipping)", package.name);
  return fmt::format("'{}' ({}{})", package.name,
                     package.ships.empty() ? "" : "ships " + package.ships + ", ", key);
}

bool IsPathAllowance(std::string_view allowed) {
  return allowed.find_first_of("/*") != std::string_view::npos;
}

bool AllowsPath(const std::vector<std::string>& allow, std::string_view path) {
  return std::ranges::any_of(allow, [&](const std::string& allowed) {
    const Result<Glob> glob = Glob::Parse(allowed);
    return IsPathAllowance(allowed) && glob.ok() && glob->Matches(Fold(path));
  });
}

std::vector<Diagnostic> FindEarlyKeys(const PackageSet& set, std::string_view date,
                                      Chains& chains) {
  std::map<std::string, const Package*> earliest;
  for (const Package& package : set.packages) {
    const Package*& first = earliest[package.key];
    if (first == nullptr || package.ships < first->ships) first = &package;
  }
  std::vector<Diagnostic> leaks;
  for (const Package& later : set.packages) {
    const Package& first = *earliest[later.key];
    if (later.key.empty() || later.left_out ||
        later.ships <= std::max<std::string_view>(first.ships, date))
      continue;
    const auto own = std::ranges::find_if(
        later.members, [&](uint32_t entry) { return set.ShipsOf(entry) == later.ships; });
    leaks.push_back(chains.Attach(
        Error(codes::kLeakKey,
              fmt::format("package {} has the key of {}, whose release opens it early",
                          DescribePackage(later), DescribePackage(first)),
              "give each date a key of its own, from `databuild package keygen NAME`")
            .In(later.file),
        own == later.members.end() ? Chain() : Chain::To(set, later, *own)));
  }
  return leaks;
}

std::vector<Diagnostic> FindReachedAssets(const PackageSet& set, std::string_view date,
                                          Chains& chains) {
  std::vector<Diagnostic> leaks;
  for (const Package& guarded : set.packages) {
    if (!guarded.IsGuardedOn(date)) continue;
    std::vector<uint32_t> watched;
    std::ranges::set_union(guarded.roots, guarded.private_entries, std::back_inserter(watched));
    size_t found = 0;
    for (const uint32_t entry : watched) {
      const auto weaker = std::ranges::find_if(set.packages_of[entry], [&](uint32_t index) {
        return IsWeaker(set.packages[index], guarded, date) &&
               !IsSharedOnPurpose(set.packages[index], guarded, entry);
      });
      if (weaker == set.packages_of[entry].end() || ++found > kMostReportedPerPackage) continue;
      leaks.push_back(Reached(set, guarded, set.packages[*weaker], entry, chains));
    }
    if (found > kMostReportedPerPackage) {
      leaks.push_back(
          Error(codes::kLeakReach,
                fmt::format("{} more of its assets are reached", found - kMostReportedPerPackage),
                "correct the others first")
              .In(guarded.file));
    }
  }
  return leaks;
}

}  // namespace databuild
