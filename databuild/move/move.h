#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

struct MoveReport {
  /// Old and new asset paths.
  std::vector<std::pair<std::string, std::string>> moved;
  /// Files whose references were rewritten, by their new paths.
  std::vector<std::string> rewritten;
  std::vector<Diagnostic> warnings;
};

struct MovePlan {
  struct Rewrite {
    Bytes before;
    Bytes after;
  };

  MoveReport report;
  /// What moves on the disk. The first is the file or folder that was named.
  std::vector<std::pair<std::string, std::string>> renames;
  /// By old path.
  std::map<std::string, Rewrite> rewrites;
};

/// For a graph that is up to date. Changes no file: the ids to keep are left in its id file,
/// unsaved.
Result<MovePlan> PlanMove(Graph& graph, const std::string& from, const std::string& to);

/// `databuild mv`: moves a file with its sidecar and specializations, or a folder; rewrites the
/// references to and from them; and records their ids. Every edit is prepared before any is made,
/// and those made are undone when one fails. When the files have moved already, it does the rest.
Result<MoveReport> MoveAssets(Graph& graph, const std::string& from, const std::string& to);

}  // namespace databuild
