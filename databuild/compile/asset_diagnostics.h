#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

/// Replays what is stored about assets. Results hold no paths, so each is placed in today's files.
class AssetDiagnostics {
 public:
  explicit AssetDiagnostics(Graph& graph) : graph_(graph) {}

  /// `row` is null for an asset that has not been compiled.
  std::vector<Diagnostic> Of(const Asset& asset, const CompiledRow* row);

 private:
  Diagnostic Place(const Asset& asset, const JobDiagnostic& found);
  Diagnostic WithSuggestion(const Problem& problem);

  Graph& graph_;
  /// By missing path.
  std::map<std::string, std::string> nearest_;
  size_t names_compared_ = 0;
};

/// Removes repeats, and puts the errors last, where a terminal still shows them.
void TidyDiagnostics(std::vector<Diagnostic>& diagnostics);

}  // namespace databuild
