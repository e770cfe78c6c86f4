// Paths as people type them.
#pragma once
#include <string>

#include "databuild/graph/graph.h"

namespace databuild {

/// A PATH from the command line as an asset path. It is relative to the assets folder, or failing
/// that a path on the disk that leads into it, as a shell completes.
/// Where sources are `lent`, the file need not be on the disk.
std::string ToAssetPath(const Project& project, const std::string& word, bool lent);
inline std::string ToAssetPath(const Graph& graph, const std::string& word) {
  return ToAssetPath(graph.project, word, graph.provider.Lends());
}
/// The error for a path that names no asset, with the nearest name in its folder; or the error
/// of the importer that would have made it.
Diagnostic NoSuchAsset(Graph& graph, const std::string& path);
/// The file of the same type and folder as `path` whose name is most like its own, or "".
std::string NearestFile(Graph& graph, const std::string& path, size_t* names_compared = nullptr);

}  // namespace databuild
