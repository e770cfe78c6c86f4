#include "databuild/ship/reference_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "databuild/graph/branch_database.h"
#include "databuild/graph/names.h"
#include "manifests/packages/closure_check.h"

namespace databuild {
namespace {

// Each needs a search of its package.
constexpr size_t kMostChainsShown = 100;

}  // namespace

bool ReferenceCheck::LeavesOutAssets(const Configuration& configuration) const {
  return std::ranges::any_of(graph_.assets.groups(), [&](const auto& stored) {
    const Group group = Group::Unpack(stored.first);
    if (stored.first == 0 || stored.second.assets == 0) return false;
    // In development, a recording that a locale still lacks is the normal state of things.
    return configuration.environment == Environment::kDevelopment
               ? group.Excludes(configuration.audience.region)
               : !group.Enters(configuration);
  });
}

Result<std::vector<ReferenceCheck::Dangling>> ReferenceCheck::FindDangling(
    const Configuration& configuration, const ManifestReader& manifest, ByteView closed) {
  const Result<Bytes> root = graph_.cache.store.Get(Digest::FromBytes(closed).value_or(Digest{}));
  const Result<ManifestReader> earlier =
      ManifestReader::Open(root.ok() ? *root : "", graph_.cache.store);
  DB_ASSIGN(const bool is_closed, IsClosed(manifest, earlier.ok() ? &*earlier : nullptr));
  if (is_closed) return std::vector<Dangling>();

  DB_ASSIGN(const PackageSet set, guards_.Resolve(configuration, manifest, date_));
  std::vector<Dangling> found;
  for (uint32_t index = 0; index < set.entries.size(); ++index) {
    const ManifestEntry& entry = set.entries[index];
    for (const ManifestReference& reference : entry.references) {
      if (reference.weak || set.IndexOf(reference.target)) continue;
      const bool traced = found.size() < kMostChainsShown && !set.packages_of[index].empty();
      found.push_back({entry.file(), reference.target,
                       traced ? Chain::To(set, set.packages[set.packages_of[index][0]], index)
                              : Chain{{entry.file()}}});
    }
  }
  return found;
}

std::optional<Diagnostic> ReferenceCheck::Explain(const Configuration& configuration,
                                                  const Dangling& dangling) {
  const Family family = graph_.assets.FamilyOf(dangling.target.id());
  const Asset* kept_out = nullptr;
  for (const Asset* member : family) {
    // One that is merely out of date in a partial build is reported as that.
    if (Group::Unpack(member->PackedGroup()).Enters(configuration)) return std::nullopt;
    if (kept_out == nullptr && configuration.audience.Takes(member->specialization()))
      kept_out = member;
  }
  if (family.empty() ||
      (kept_out == nullptr && configuration.environment == Environment::kDevelopment))
    return std::nullopt;

  Diagnostic found;
  if (kept_out == nullptr) {
    found = Warning(codes::kNoSpecialization,
                    fmt::format("'{}' has no file for every platform, region and locale built",
                                family.front()->name()),
                    "add an untagged file to fall back on, or see `databuild locales`");
  } else if (kept_out->stage < configuration.environment) {
    found = Error(codes::kStage,
                  fmt::format("'{}' has the stage {}, and a later asset needs it",
                              kept_out->file.path, EnvironmentName(kept_out->stage)),
                  "remove the reference, make it a weakref, or give both assets one stage");
  } else {
    found =
        Error(codes::kExcluded,
              fmt::format("'{}' is excluded from {}, and needed there", kept_out->file.path,
                          graph_.project.regions().NameOf(configuration.audience.region)),
              "make the reference a weakref, exclude this asset too, or add a file tagged with the "
              "region");
  }
  if (const Asset* holder = FindFile(graph_, graph_.classifier.Identify(dangling.holder))) {
    found.at = holder->PlaceOf(dangling.target);
    found.owner = graph_.OwnerOf(*holder);
  }
  Chain chain = dangling.chain;
  chain.files.push_back(family.front()->name());
  return chains_.Attach(found.In(dangling.holder), std::move(chain));
}

Result<std::vector<Diagnostic>> ReferenceCheck::Run(const Configuration& configuration,
                                                    const ManifestReader& manifest) {
  std::vector<Diagnostic> diagnostics;
  const std::string verdict = "references of " + configuration.name;
  if (!LeavesOutAssets(configuration) ||
      GetProperty(graph_.database, verdict) == manifest.digest().view())
    return diagnostics;
  if (!dangling_.contains(manifest.digest())) {
    DB_ASSIGN(dangling_[manifest.digest()],
              FindDangling(configuration, manifest, GetProperty(graph_.database, verdict)));
  }
  const std::vector<Dangling>& all = dangling_[manifest.digest()];
  if (all.empty()) SetProperty(graph_.database, verdict, manifest.digest().view());
  for (const Dangling& dangling : all) {
    if (std::optional<Diagnostic> found = Explain(configuration, dangling))
      diagnostics.push_back(*std::move(found));
  }
  return diagnostics;
}

}  // namespace databuild
