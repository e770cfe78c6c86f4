#pragma once
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

/// Replays what is stored about assets. Results hold no paths, so each is placed in today's files.
class AssetDiagnostics {
 public:
  explicit AssetDiagnostics(Graph& graph) : graph_(graph) {}

  /// `row` is null for an asset that has not been compiled.
  std::vector<Diagnostic> Of(const Asset& asset, const CompiledRow* row);

  /// Of those that `Of` gave for one missing file, leaves the first, which then lists the rest.
  void MergeMissing(std::vector<Diagnostic>& diagnostics) const;

 private:
  const StoredPart* FindImported(const Asset& importer, const Asset& file);
  Diagnostic Place(const Asset& asset, const JobDiagnostic& found);
  Diagnostic WithSuggestion(const Asset& asset, const Problem& problem);

  Graph& graph_;
  /// By importer and name, as every row of a spreadsheet may have a fault.
  std::map<AssetKey, std::map<std::string, const StoredPart*>> imported_;
  /// By missing path.
  std::map<std::string, std::string> nearest_;
  size_t names_compared_ = 0;
  /// The path that is missing, by where it is named and the cause that was given.
  std::map<std::tuple<std::string, Position, std::string>, std::string> missing_;
};

/// Removes the warnings that a rule or sidecar waives for all of `targets`, whether for the file
/// that a warning names or for the asset that it is `about`, which may be null.
void DropWaived(Graph& graph, const Asset* about, const std::set<std::string>& targets,
                std::vector<Diagnostic>& diagnostics);

/// Least for a warning, and most for an error that is not the echo of another.
int UrgencyOf(const Diagnostic& found);

/// Removes repeats, and puts the errors last, where a terminal still shows them.
void TidyDiagnostics(std::vector<Diagnostic>& diagnostics);

}  // namespace databuild
