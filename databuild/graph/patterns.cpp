#include "databuild/graph/patterns.h"

#include <algorithm>

#include "core/path.h"
#include "core/text.h"
#include "databuild/graph/names.h"

namespace databuild {

std::optional<PathPattern> PatternOf(Graph& graph, const Asset& asset, size_t file,
                                     const Request& request) {
  if (request.kind < LinkKind::kGlob || !Glob::HasWildcards(request.name)) return std::nullopt;
  const std::string folder = FolderOfNames(graph, asset, file);
  const std::optional<std::string> path = ResolveName(folder, request.name);
  std::vector<PathPattern> readings = ReadingsOf(JoinPath(folder, "_"), request.name);
  if (!path || readings.empty() || readings[0].path != Fold(*path)) return std::nullopt;
  return std::move(readings[0]);
}

Lookup LookupOf(const PathPattern& pattern) {
  return {FolderName(FolderOf(pattern.prefix)), LookupKind::kFolder};
}

const std::vector<std::string>& PatternMatches::Of(const PathPattern& pattern) {
  const auto lock = graph_.assets.LockDatabase();
  const auto [place, is_new] = known_.try_emplace(pattern.path);
  if (is_new) std::ranges::sort(place->second = matcher_.Files(pattern));
  return place->second;
}

std::vector<AssetKey> ReadersOf(Graph& graph, const std::vector<std::string>& folded_paths) {
  std::map<std::string_view, std::vector<std::string_view>> below;
  for (const std::string& path : folded_paths) {
    for (std::string_view folder = path; !folder.empty();)
      below[folder = FolderOf(folder)].push_back(path);
  }
  std::vector<AssetKey> readers;
  for (const auto& entry : below) {
    std::map<std::string, bool> matching;
    const auto reads = [&](const Asset& asset, size_t file, const Link& link) {
      const std::optional<PathPattern> pattern = PatternOf(graph, asset, file, link.request);
      if (!pattern) return false;
      const auto [place, is_new] = matching.try_emplace(pattern->path);
      if (is_new)
        place->second = std::ranges::any_of(
            entry.second, [&](std::string_view path) { return pattern->Matches(path); });
      return place->second;
    };
    for (const AssetTable::User& user : graph.assets.UsersOf(FolderName(entry.first))) {
      const Asset* asset = graph.assets.IsEdited(user.key) ? nullptr : graph.assets.Find(user.key);
      for (size_t file = 0; asset != nullptr && file < asset->tree_size(); ++file) {
        if (std::ranges::any_of(asset->LinksAt(file),
                                [&](const Link& link) { return reads(*asset, file, link); }))
          readers.push_back(user.key);
      }
    }
  }
  return readers;
}

}  // namespace databuild
