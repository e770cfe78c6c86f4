#include "databuild/source/links.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_events.h"
#include "core/text.h"
#include "databuild/source/sidecar.h"

namespace databuild {

bool IsFilteredLink(const AssetFilter& filter, const std::string& path) {
  // A sidecar is no asset, but is read for one.
  return filter.SkipsFolder(path) ||
         filter.SkipsFile(path.ends_with(kSidecarSuffix) ? path.substr(0, path.rfind('.')) : path);
}

Result<std::string> FollowLink(const Project& project, const FolderRoute& route,
                               std::string_view name) {
  const std::optional<std::string> target = RealPath(JoinPath(route.back(), name));
  if (!target) {
    return Warning(codes::kLinkSkipped, "skipped a link that leads nowhere",
                   "remove it, or restore its target");
  }
  if (std::ranges::any_of(route,
                          [&](const std::string& folder) { return IsWithin(folder, *target); })) {
    return Warning(codes::kLinkSkipped, "skipped a link to a folder above it", "remove the link");
  }
  if (!IsWithin(*target, project.root) && !IsWithin(*target, project.assets_folder)) {
    return Warning(codes::kLinkSkipped, "skipped a link that leads out of the project",
                   "copy its target into the project");
  }
  if (target->ends_with(".key") || IsWithin(*target, project.state().folder())) {
    return Warning(codes::kLinkSkipped, "skipped a link to a key, or to the build's own state",
                   "remove the link");
  }
  return *target;
}

std::optional<FolderRoute> RouteTo(const Project& project, std::string_view folder) {
  FolderRoute route = {project.assets_folder};
  if (folder.empty()) return route;
  for (const std::string_view name : Split(folder, '/')) {
    std::string location = JoinPath(route.back(), name);
    if (AliasOf(location) != Alias::kSymbolicLink) {
      route.back() = std::move(location);
      continue;
    }
    Result<std::string> target = FollowLink(project, route, name);
    if (!target.ok()) return std::nullopt;
    route.push_back(*std::move(target));
  }
  return route;
}

}  // namespace databuild
