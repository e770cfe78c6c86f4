#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

struct Explanation {
  struct Neighbour {
    std::string path;
    /// "include", "dependency", "reference", "weak reference", "part" or "pattern"; of a package,
    /// "root" or "private", which "pattern" may follow. "missing" may precede it. A pattern's
    /// `path` is as written.
    std::string how;
    /// For a user that is reached through another: that one's path.
    std::string via;
  };

  std::string path;
  Guid guid;
  std::string type;
  /// "compiled", "reused", "failed", "out of date" or "not built".
  std::string state;
  Hash source_hash;
  Settings settings;
  /// For each setting: `FILE:LINE`, its use, or "default".
  std::map<std::string, std::string> origins;
  /// Of its result, when that is up to date.
  std::optional<uint64_t> size;
  Settings facts;
  /// Why it was last rebuilt. A reason that follows from the one before is indented.
  std::vector<std::string> reasons;
  /// What the shared cache did, or empty when no farm is in use.
  std::string shared_cache;
  bool by_worker = false;
  std::vector<Neighbour> inputs;
  /// Those that use it directly, and then those that a change to it would rebuild in turn.
  std::vector<Neighbour> users;
  std::vector<Diagnostic> diagnostics;
};

/// A file or a part, or null. A path without tags stands for the specialization that `audience`
/// takes.
const Asset* FindAsset(Graph& graph, const std::string& path, const Audience& audience);

/// From the branch database, as of the last build. Changes nothing.
Result<Explanation> Explain(Graph& graph, Results& results, const std::string& path,
                            const Configuration& configuration);

}  // namespace databuild
