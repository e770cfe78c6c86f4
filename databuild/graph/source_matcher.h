#pragma once
#include <string>
#include <vector>

#include "databuild/graph/graph.h"
#include "manifests/packages/path_pattern.h"

namespace databuild {

/// Matches a package's patterns against the source files, of whatever stage or locale.
class SourceMatcher {
 public:
  explicit SourceMatcher(Graph& graph) : graph_(graph) {}

  /// The first `limit` that it finds. Package files never match.
  std::vector<std::string> Files(const PathPattern& pattern, size_t limit = SIZE_MAX);
  /// Those of a pattern as a package file has it, by its nearest reading that matches any.
  std::vector<std::string> Files(const std::string& file, const std::string& written);
  bool MatchesAnyFile(const PathPattern& pattern) { return !Files(pattern, 1).empty(); }

 private:
  Graph& graph_;
  /// Folded with a final `/`, and as on the disk. Loaded when first needed.
  std::vector<std::pair<std::string, std::string>> folders_;
};

/// Of every stage, region and locale.
std::vector<const Asset*> PackageFiles(Graph& graph);
/// A root that matches nothing is an error, and a private pattern that does a warning.
std::vector<Diagnostic> CheckPackagePatterns(Graph& graph);

}  // namespace databuild
