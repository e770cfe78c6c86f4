#include "databuild/serve/package_roots.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/package/package_builder.h"
#include "core/text.h"
#include "databuild/build/resolver.h"
#include "databuild/build/source_matcher.h"

namespace databuild::serve {
namespace {

std::vector<uint32_t> IdsNamedBy(Workspace& workspace, const Asset& file) {
  std::vector<uint32_t> ids;
  SourceMatcher matcher(workspace);
  for (const Link& link : file.LinksAt(0)) {
    if (link.request.role != kRootRole) continue;
    if (link.target) {
      ids.push_back(IdOf(*link.target));
      continue;
    }
    for (const PathPattern& reading : ReadingsOf(file.name(), link.request.name)) {
      const std::vector<std::string> paths = matcher.Files(reading);
      for (const std::string& path : paths) {
        if (const Asset* asset = FindFile(workspace, workspace.classifier.Identify(path)))
          ids.push_back(asset->id());
      }
      if (!paths.empty()) break;
    }
  }
  return ids;
}

}  // namespace

std::vector<Package> ListPackages(Workspace& workspace, const LiveSet& live) {
  std::vector<Package> packages;
  bool has_files = false;
  for (const Asset* asset : workspace.assets.Select([&](const Group& group) {
         return group.type == kPackageType ||
                workspace.builders.Find(group.type)->info().makes_packages;
       })) {
    if (live.Chosen(workspace, asset->id()) != asset) continue;
    has_files |= asset->traits->type == kPackageType;
    packages.push_back(
        {{.name = PackageNameOf(asset->name()), .file = asset->name(), .id = asset->id()}});
  }
  if (!has_files) packages.push_back({{.name = "main"}});
  SettleNames(packages);
  return packages;
}

Result<std::vector<Guid>> RootsOf(Workspace& workspace, const LiveSet& live,
                                  const std::string& name) {
  const std::vector<Package> packages = ListPackages(workspace, live);
  const auto package = std::ranges::find(packages, name, &Package::name);
  if (package == packages.end()) {
    std::vector<std::string> names;
    names.reserve(packages.size());
    for (const Package& known : packages) names.push_back(known.name);
    return Error("no-such-package", fmt::format("there is no package '{}'", name),
                 SuggestName(name, names));
  }
  std::vector<uint32_t> ids = {package->id};
  if (package->file.empty()) {
    ids.clear();
    for (const Asset* asset : workspace.assets.Select([](const Group&) { return true; }))
      ids.push_back(asset->id());
  } else if (const Asset* file = live.Chosen(workspace, package->id);
             file->traits->type == kPackageType) {
    for (const Problem& problem : file->analysis.problems) {
      if (problem.diagnostic.is_error()) return problem.diagnostic.In(file->file.path);
    }
    ids = IdsNamedBy(workspace, *file);
  }
  std::vector<Guid> roots;
  for (const uint32_t id : ids) {
    if (const Asset* asset = live.Chosen(workspace, id)) roots.push_back(asset->guid());
  }
  return roots;
}

}  // namespace databuild::serve
