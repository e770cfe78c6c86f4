// A file that is in no package may still reach players, inside what is built from it: a shader in a
// material's permutation, a base in its heirs, a sprite in an atlas, a spreadsheet in its rows.
#pragma once
#include <functional>
#include <string>
#include <vector>

#include "core/configuration.h"
#include "databuild/graph/graph.h"

namespace databuild {

struct Carrier {
  Guid guid;
  /// The files that it is made from in turn, ending with the one asked about. Empty when it is
  /// that.
  std::vector<std::string> made_from;
};

struct Carriers {
  /// Nearest first.
  std::vector<Carrier> found;
  /// False when the search stopped early.
  bool complete = true;
};

/// Among `asset` and all that is built from it, those that the configuration takes and that
/// `is_packaged` accepts. Once there is one, the search ends at `enough` assets.
Carriers FindCarriers(Graph& graph, const Asset& asset, const Configuration& configuration,
                      const std::function<bool(Guid)>& is_packaged, size_t enough = SIZE_MAX);

}  // namespace databuild
