// Inputs that are named by a glob.
#pragma once
#include <map>
#include <optional>

#include "databuild/graph/source_matcher.h"

namespace databuild {

/// The pattern that a link of one file of an asset's tree stands for, if it is one.
std::optional<PathPattern> PatternOf(Graph& graph, const Asset& asset, size_t file,
                                     const Request& request);
/// Under which an asset that reads the pattern is found, when a file comes or goes.
Lookup LookupOf(const PathPattern& pattern);

/// For one state of the sources. Any thread may call it while assets are analysed.
class PatternMatches {
 public:
  explicit PatternMatches(Graph& graph) : graph_(graph), matcher_(graph) {}

  /// The paths of source files, sorted.
  const std::vector<std::string>& Of(const PathPattern& pattern);

 private:
  Graph& graph_;
  /// Both are guarded by the graph's lock on its database.
  SourceMatcher matcher_;
  std::map<std::string, std::vector<std::string>> known_;
};

/// The assets, as last saved, with a pattern that matches one of these paths. Only those that read
/// below the paths' own folders are looked at.
std::vector<AssetKey> ReadersOf(Graph& graph, const std::vector<std::string>& folded_paths);

}  // namespace databuild
