#include "databuild/graph/asset_paths.h"

#include <fmt/core.h>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/graph/names.h"

namespace databuild {

std::string ToAssetPath(const Project& project, const std::string& word, bool lent) {
  std::string path = ResolveName("", word).value_or(word);
  if (StatusOf(JoinPath(project.assets_folder, path)) && !path.starts_with("..")) return path;
  for (const std::string& base : {std::string(), project.root}) {
    const std::string absolute = AbsolutePath(word, base);
    if (IsWithin(absolute, project.assets_folder) && StatusOf(absolute)) {
      return ResolveName("", absolute.substr(project.assets_folder.size())).value_or(path);
    }
  }
  const std::string in_project = AbsolutePath(word, project.root);
  if (IsWithin(in_project, project.assets_folder) && lent)
    return ResolveName("", in_project.substr(project.assets_folder.size())).value_or(path);
  return path;
}

std::string NearestFile(Graph& graph, const std::string& path, size_t* names_compared) {
  const std::string folder(FolderOf(path));
  std::vector<std::string> names;
  const auto type_of = [&](std::string_view name) {
    return graph.builders.MatchName(Fold(name)).builder;
  };
  const Builder* wanted = type_of(FileNameOf(path));
  for (SourceRow& row : graph.sources.Load(folder)) {
    if (names_compared != nullptr) ++*names_compared;
    if (type_of(row.file.path) == wanted) names.push_back(std::move(row.file.path));
  }
  const std::string nearest = Nearest(FileNameOf(path), names);
  return nearest.empty() ? "" : JoinPath(folder, nearest);
}

Diagnostic NoSuchAsset(Graph& graph, const std::string& path) {
  const Asset* importer =
      FindFile(graph, graph.classifier.Identify(path.substr(0, path.rfind('#'))));
  if (importer != nullptr && path.find('#') != std::string::npos) {
    for (const Problem& problem : importer->analysis.problems) {
      if (problem.diagnostic.is_error()) return problem.diagnostic;
    }
  }
  const std::string nearest = NearestFile(graph, path);
  return Error(codes::kNoSuchAsset, fmt::format("there is no asset '{}'", path),
               nearest.empty() ? "give a path relative to the assets folder"
                               : fmt::format("did you mean '{}'?", nearest));
}

}  // namespace databuild
