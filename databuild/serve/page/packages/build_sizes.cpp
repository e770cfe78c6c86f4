#include "databuild/serve/page/packages/build_sizes.h"

#include <algorithm>

namespace databuild::serve {
namespace {

// By entry.
std::vector<bool> MembershipOf(const ManifestIndex& index, const std::optional<std::string>& name) {
  std::vector<bool> held(index.size(), !name);
  if (const Package* package = name ? index.FindPackage(*name) : nullptr) {
    for (const uint32_t member : package->members) held[member] = true;
  }
  return held;
}

}  // namespace

BuildSizes::BuildSizes(const ManifestIndex& index) {
  const auto count = [&](SizeSum& sum, uint32_t entry) {
    sum.bytes += index.SizeOf(entry);
    ++sum.assets;
    sum.failed += index.HasFailed(entry);
  };
  std::vector<SizeSum> by_type(index.types().size());
  for (uint32_t entry = 0; entry < index.size(); ++entry) {
    count(total, entry);
    count(by_type[index.TypeOf(entry)], entry);
  }
  for (size_t type = 0; type < by_type.size(); ++type) {
    if (by_type[type].assets > 0) types[index.types()[type]] = by_type[type];
  }
  for (const Package& package : index.packages()) {
    SizeSum& sum = packages[package.name];
    for (const uint32_t member : package.members) count(sum, member);
    sum.failed += index.FileFailed(package);
    total.failed += index.FileFailed(package);
  }
}

SizeSum BuildSizes::Of(const std::optional<std::string>& package) const {
  if (!package) return total;
  const auto found = packages.find(*package);
  return found != packages.end() ? found->second : SizeSum();
}

std::vector<SizeChange> SizeChangesBetween(const ManifestIndex& before, const ManifestIndex& after,
                                           const std::optional<std::string>& package) {
  std::vector<bool> unmatched = MembershipOf(before, package);
  const std::vector<bool> held = MembershipOf(after, package);
  std::vector<SizeChange> changes;
  for (const auto& [guid, entry] : after.guids()) {
    std::optional<uint32_t> old = before.Find(guid);
    if (old && !unmatched[*old]) old.reset();
    if (old) unmatched[*old] = false;
    const auto was = old ? std::optional(before.SizeOf(*old)) : std::nullopt;
    const auto is = held[entry] ? std::optional(after.SizeOf(entry)) : std::nullopt;
    const bool broke = old && after.HasFailed(entry) && !before.HasFailed(*old);
    if (was == is && !broke) continue;
    changes.push_back({std::string(after.PathOf(entry)), std::string(after.AssetOf(entry)), was, is,
                       after.HasFailed(entry)});
  }
  for (uint32_t entry = 0; entry < before.size(); ++entry) {
    if (unmatched[entry])
      changes.push_back(
          {.path = std::string(before.PathOf(entry)), .before = before.SizeOf(entry)});
  }
  std::ranges::sort(changes, {}, [](const SizeChange& change) {
    return std::pair(-std::abs(change.growth()), std::string_view(change.path));
  });
  return changes;
}

}  // namespace databuild::serve
