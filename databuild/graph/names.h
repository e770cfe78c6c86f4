// From names to assets. Any thread may call these.
#pragma once
#include <string>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

/// The file with exactly this identity, or with `any_specialization` the first of its family.
const Asset* FindFile(Graph& graph, const Identity& identity, bool any_specialization = false);

struct Resolution {
  /// Null when nothing was found.
  const Asset* target = nullptr;
  /// The path that was found, as written; else the first that was tried. Empty when the name leads
  /// out of the assets folder.
  std::string path;
  bool wrong_case = false;
  /// One for each path that was tried.
  std::vector<Lookup> lookups;
};

/// Resolves a request of the file at `from`.
Resolution Resolve(Graph& graph, std::string_view from, const Request& request);

}  // namespace databuild
