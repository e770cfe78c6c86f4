#include "databuild/graph/source_matcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/package/package_builder.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {

std::vector<std::string> SourceMatcher::Files(const PathPattern& pattern, size_t limit) {
  std::vector<std::string> files;
  if (folders_.empty()) {
    for (const auto& [folder, fingerprint] : graph_.sources.Fingerprints()) {
      folders_.emplace_back(folder.empty() ? "" : Fold(folder) + "/", folder);
    }
  }
  const std::string_view above =
      std::string_view(pattern.prefix).substr(0, pattern.prefix.rfind('/') + 1);
  for (const auto& [folded, folder] : folders_) {
    if (!folded.starts_with(above)) continue;
    for (const SourceRow& row : graph_.sources.Load(folder)) {
      const std::string path = JoinPath(folder, row.file.path);
      const std::string base = graph_.classifier.Identify(path).folded;
      if (base.ends_with(".package.json") ||
          !(pattern.Matches(base) || pattern.Matches(Fold(path))))
        continue;
      files.push_back(path);
      if (files.size() == limit) return files;
    }
  }
  return files;
}

std::vector<std::string> SourceMatcher::Files(const std::string& file, const std::string& written) {
  for (const PathPattern& reading : ReadingsOf(file, written)) {
    if (std::vector<std::string> files = Files(reading); !files.empty()) return files;
  }
  return {};
}

std::vector<const Asset*> PackageFiles(Graph& graph) {
  return graph.assets.Select([](const Group& group) { return group.type == kPackageType; });
}

std::vector<Diagnostic> CheckPackagePatterns(Graph& graph) {
  std::vector<Diagnostic> found;
  SourceMatcher matcher(graph);
  for (const Asset* package : PackageFiles(graph)) {
    for (const Link& link : package->LinksAt(0)) {
      const Request& request = link.request;
      const auto matches = [&](const PathPattern& reading) {
        return matcher.MatchesAnyFile(reading);
      };
      if (link.target || std::ranges::any_of(ReadingsOf(package->name(), request.name), matches))
        continue;
      const bool is_root = request.role == kRootRole;
      found.push_back(
          (is_root ? Error : Warning)(
              codes::kMatchesNothing,
              fmt::format("the {} '{}' matches no asset", is_root ? "root" : "private pattern",
                          request.name),
              "write a path or glob relative to this file, or from the assets folder with /",
              request.at)
              .In(package->file.path));
    }
  }
  return found;
}

}  // namespace databuild
