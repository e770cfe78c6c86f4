#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

/// The part of one type that a configuration takes.
struct Slice {
  int64_t compiler = 0;
  std::vector<int64_t> groups;
  /// Each group's `Audience::Rank`.
  std::vector<int> ranks;
  std::string output_suffix;

  auto operator<=>(const Slice&) const = default;
};

/// Which compilers must build which groups. Configurations with equal compiler IDs share the work.
struct Plan {
  std::vector<Configuration> configurations;
  /// For each configuration, by type.
  std::vector<std::map<TypeId, Slice>> slices;
  /// By compiler.
  std::map<int64_t, std::set<int64_t>> groups;

  /// The names of those that use a compiler.
  std::set<std::string> TargetsOf(int64_t compiler) const;
  bool Takes(int64_t compiler, int64_t group) const {
    return groups.contains(compiler) && groups.at(compiler).contains(group);
  }
};

/// Compiler::target, for a configuration's rows of one type.
std::string RowsTarget(Graph& graph, TypeId type, const Configuration& configuration);

Plan MakePlan(Graph& graph, Results& results, const std::vector<Configuration>& configurations);

/// The file that a configuration takes for an id, or null.
const Asset* ChosenFile(Graph& graph, uint32_t id, const Configuration& configuration);

}  // namespace databuild
