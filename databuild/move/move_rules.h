// What holds for a move that `mv` makes, and for one that it only repairs.
#pragma once
#include <set>

#include "databuild/move/move.h"
#include "manifests/packages/path_pattern.h"

namespace databuild {

/// Ours and other engines'. They go where their file goes.
inline constexpr const char* kSidecarSuffixes[] = {".meta", ".import", ".uid"};

struct PathChange {
  std::string before;
  std::string after;
};

/// `path` with its leading folders, which are `root.before` in some spelling, as `root.after`.
std::string Rerooted(const std::string& path, const PathChange& root);
/// What `file` must write for `target`, in the style of the request's name, if that will no longer
/// do.
std::optional<std::string> NameAfterMove(const Request& request, const PathChange& file,
                                         const PathChange& target);

/// Adds the asset and all that it imports.
void AddWithImports(Graph& graph, const Asset& asset, std::set<const Asset*>& assets);
/// By folded old name: the folded new name, and the id.
using KeptIds = std::map<std::string, std::pair<std::string, uint32_t>>;
/// Leaves them in the graph's id file, unsaved.
void KeepIds(Graph& graph, const KeptIds& kept);

/// Whether a file with these traits would have other settings, stage or type at `path`.
bool RulesDifferAt(Graph& graph, const Traits& traits, const std::string& path, ByteView sidecar,
                   std::string_view use);
Diagnostic RulesDiffer(const std::string& path);
/// For an entry of `references`, which `mv` does not edit.
Diagnostic ListedNameOutdated(const std::string& path, const Rename& rename);

/// Warns of each glob of `references` that loses a file which moves.
class GlobLosses {
 public:
  /// `report` takes the warnings, and has all that moves by the first of them.
  GlobLosses(Graph& graph, MoveReport& report) : graph_(graph), report_(report) {}

  /// `outdated` are the entries that have a warning already.
  void Warn(const std::vector<std::string>& references, const std::set<std::string>& outdated,
            const PathChange& file);

 private:
  /// New paths, in order.
  std::vector<std::string> Lost(const PathPattern& before, const std::vector<PathPattern>& after);

  Graph& graph_;
  MoveReport& report_;
  /// Places in the report's moves, by each folded spelling of the old path.
  std::multimap<std::string, size_t> moves_;
  /// By a list's patterns after the move, and by one of them before it. A rule gives many files one
  /// list.
  std::map<std::vector<std::string>, std::map<std::string, std::vector<std::string>>> lost_;
};

/// The paths of the files whose errors hide what they name.
std::vector<std::string> UnscannedFiles(Graph& graph);
Diagnostic NotLookedAt(const std::string& path);

}  // namespace databuild
