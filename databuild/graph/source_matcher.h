#pragma once
#include <map>
#include <span>
#include <string>
#include <vector>

#include "databuild/graph/graph.h"
#include "manifests/packages/path_index.h"

namespace databuild {

/// Matches a package's patterns against the source files, of whatever stage or locale. Many
/// patterns cost a few readings of the files that they could match, and not one each.
class SourceMatcher {
 public:
  explicit SourceMatcher(Graph& graph) : graph_(graph) {}

  /// Package files never match.
  std::vector<std::string> Files(const PathPattern& pattern) { return Search(pattern, false); }
  /// Those of a pattern as a package file has it, by its nearest reading that matches any.
  std::vector<std::string> Files(const std::string& file, const std::string& written);
  bool MatchesAnyFile(const PathPattern& pattern) { return !Search(pattern, true).empty(); }

 private:
  /// Folded with a final `/`, and as on the disk.
  using Folder = std::pair<std::string, std::string>;

  /// The files below one folder.
  struct Subtree {
    /// By the searches that had no index: all, and the dearest.
    size_t rows_read = 0;
    size_t most_rows_read = 0;
    bool indexed = false;
    std::vector<std::string> files;
    PathIndex index;
  };

  std::span<const Folder> FoldersBelow(const std::string& above);
  /// Gives each file's path and its asset's folded name, until `visit` returns false. Returns how
  /// many rows it read.
  size_t ForEachFile(const Folder& folder,
                     const std::function<bool(std::string, std::string)>& visit);
  void Index(std::span<const Folder> folders, Subtree& subtree);
  std::vector<std::string> ReadAndSearch(const PathPattern& pattern, bool wants_one,
                                         std::span<const Folder> folders, Subtree& subtree);
  std::vector<std::string> Search(const PathPattern& pattern, bool wants_one);

  Graph& graph_;
  /// Sorted, and loaded when first needed.
  std::vector<Folder> folders_;
  /// For each of those, a made-up file in it.
  PathIndex samples_;
  std::map<std::string, Subtree> subtrees_;
};

/// Of every stage, region and locale.
std::vector<const Asset*> PackageFiles(Graph& graph);
/// A root that matches nothing is an error, and a private pattern that does a warning.
std::vector<Diagnostic> CheckPackagePatterns(Graph& graph,
                                             const std::vector<const Asset*>& packages);

}  // namespace databuild
