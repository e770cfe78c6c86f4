#include "databuild/serve/live/package_roots.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/package/package_builder.h"
#include "core/date.h"
#include "core/text.h"
#include "databuild/compile/plan.h"
#include "databuild/graph/names.h"
#include "databuild/graph/source_matcher.h"
#include "databuild/serve/live/current_entries.h"
#include "databuild/ship/source_guards.h"

namespace databuild::serve {
namespace {

// Only their names, files and ids are set.
std::vector<Package> Named(Engine& engine, const Configuration& configuration,
                           const SourceGuards& guards) {
  std::vector<Package> declared;
  for (const Asset* asset : engine.graph.assets.Select([&](const Group& group) {
         return group.type == kPackageType ||
                engine.graph.builders.Find(group.type)->info().makes_packages;
       })) {
    if (ChosenFile(engine.graph, asset->id(), configuration) == asset)
      declared.push_back({NamedFor(asset->name(), asset->id())});
  }
  std::vector<Package> packages = ListPackages(std::move(declared), guards);
  std::erase_if(packages, [](const Package& package) { return package.left_out; });
  return packages;
}

std::vector<std::string> NamesOf(const std::vector<Package>& packages) {
  std::vector<std::string> names;
  names.reserve(packages.size());
  for (const Package& package : packages) names.push_back(package.name);
  return names;
}

Result<PackageRoots> RootsOfFile(Engine& engine, const Configuration& configuration,
                                 const Asset& file, const SourceGuards& guards) {
  for (const Problem& problem : file.analysis.problems) {
    if (problem.diagnostic.is_error()) return problem.diagnostic.In(file.file.path);
  }
  std::vector<std::string> patterns;
  for (const Link& link : file.LinksAt(0)) {
    if (link.request.role == kRootRole) patterns.push_back(link.request.name);
  }
  SourceMatcher matcher(engine.graph);
  const auto add_ids = [&](const PathPattern& pattern, std::vector<uint32_t>& ids) {
    for (const std::string& path : matcher.Files(pattern)) {
      const Asset* asset = FindFile(engine.graph, engine.graph.classifier.Identify(path));
      if (asset != nullptr && ChosenFile(engine.graph, asset->id(), configuration) == asset)
        ids.push_back(asset->id());
    }
  };
  PackageRoots roots;
  for (const uint32_t id : MatchPatterns(file.name(), patterns, guards, add_ids))
    roots.guids.push_back(ChosenFile(engine.graph, id, configuration)->guid());
  return roots;
}

Result<PackageRoots> RootsOfMain(Engine& engine, const Configuration& configuration,
                                 GuardReader& reader) {
  std::vector<const Asset*> assets = engine.graph.assets.Select([](const Group&) { return true; });
  std::erase_if(assets, [&](const Asset* asset) {
    return ChosenFile(engine.graph, asset->id(), configuration) != asset;
  });
  std::ranges::sort(assets, {}, &Asset::guid);
  CurrentEntries current(engine, configuration);
  PackageRoots roots;
  std::vector<ManifestEntry> entries;
  for (const Asset* asset : assets) {
    std::optional<ManifestEntry> entry = current.Of(*asset);
    roots.exact = roots.exact && entry.has_value();
    entries.push_back(entry ? *std::move(entry) : ManifestEntry{asset->guid(), asset->name()});
  }
  DB_ASSIGN(const PackageSet set, PackageSet::Resolve(std::move(entries), *engine.store,
                                                      reader.Read(configuration), Today()));
  for (const uint32_t root :
       std::ranges::find_if(set.packages, &std::string::empty, &Package::file)->roots)
    roots.guids.push_back(set.guids[root]);
  return roots;
}

}  // namespace

std::vector<std::string> PackageNames(Engine& engine, const Configuration& configuration) {
  return NamesOf(Named(engine, configuration,
                       GuardReader(engine.graph, engine.results).ReadTerms(configuration)));
}

Result<PackageRoots> RootsOf(Engine& engine, const Configuration& configuration,
                             const std::string& name, const std::function<Status()>& before_main) {
  GuardReader reader(engine.graph, engine.results);
  const SourceGuards guards = reader.ReadTerms(configuration);
  const std::vector<Package> packages = Named(engine, configuration, guards);
  const auto package = std::ranges::find(packages, name, &Package::name);
  if (package == packages.end()) {
    return Error(codes::kNoSuchPackage, fmt::format("there is no package '{}'", name),
                 SuggestName(name, NamesOf(packages)));
  }
  if (package->file.empty()) {
    DB_TRY(before_main());
    return RootsOfMain(engine, configuration, reader);
  }
  const Asset& file = *ChosenFile(engine.graph, package->id, configuration);
  if (file.traits->type == kPackageType) return RootsOfFile(engine, configuration, file, guards);
  return PackageRoots{{file.guid()}};
}

}  // namespace databuild::serve
