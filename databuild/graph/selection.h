#pragma once
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

/// What `--compile` named.
class Selection {
 public:
  /// Each word is "all", a type, or the path of a file or folder. What the chosen assets refer to
  /// is not chosen, but their parts are.
  static Result<Selection> Parse(Graph& graph, const std::vector<std::string>& words);

  static Selection All();

  /// The assets at these paths, those that name them, and all that depend on those.
  static Selection AffectedBy(Graph& graph, const std::vector<std::string>& paths);

  bool Contains(const Asset& asset) const;
  /// Whether it is only these ids.
  bool IsListed() const { return !all_ && types_.empty(); }
  const std::unordered_set<uint32_t>& ids() const { return ids_; }
  /// With its specializations, its parts and what it imports.
  void AddAsset(Graph& graph, const Asset& asset);

 private:
  Status AddPath(Graph& graph, const std::string& word);

  bool all_ = false;
  std::set<TypeId> types_;
  std::unordered_set<uint32_t> ids_;
};

}  // namespace databuild
