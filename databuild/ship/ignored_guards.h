// Guards that someone wrote, and that the build does not take for guards.
#pragma once
#include <string>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

/// A file that is one by its name or its text, and has another type.
struct MistakenGuard {
  Diagnostic error;
  /// The last environment in which it matters.
  Environment stage = Environment::kShipping;
};

struct MistakenGuards {
  std::vector<MistakenGuard> found;
  /// False when a file could not be read, and so may be one next time.
  bool read_all = true;
};

using AssetVisitor = std::function<void(const Asset&)>;

/// Among the assets that `for_each` gives. `keys` are the names of those at hand.
MistakenGuards FindMistakenGuards(Graph& graph, const std::string& date,
                                  const std::vector<std::string>& keys,
                                  const std::function<void(const AssetVisitor&)>& for_each);

/// An error for each warning that may mean a lost guard, such as a package file that is a dangling
/// link. They block nobody's work, and must block a release.
std::vector<Diagnostic> DoubtsAmong(const Graph& graph, const std::vector<Diagnostic>& warnings);

}  // namespace databuild
