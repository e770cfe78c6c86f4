#pragma once
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "manifests/packages/path_pattern.h"

namespace databuild {

/// Paths for many patterns to search. Each index is built once searching without it has cost about
/// as much, so a few patterns pay for none. For one thread at a time.
class PathIndex {
 public:
  /// Before any search. Several paths may have one number.
  void Add(std::string folded, uint32_t number) { paths_.emplace_back(std::move(folded), number); }
  bool empty() const { return paths_.empty(); }

  /// In no particular order, until `visit` returns false.
  void ForEachMatch(const PathPattern& pattern, const std::function<bool(uint32_t)>& visit);

 private:
  using Path = std::pair<std::string, uint32_t>;

  void IndexTrigrams();

  std::vector<Path> paths_;
  bool sorted_ = false;
  /// How many paths the searches have looked at.
  size_t tried_ = 0;
  /// For each hash of three bytes, the places in `paths_` of those that have them, end to end.
  std::vector<uint32_t> places_;
  std::vector<size_t> starts_;
};

}  // namespace databuild
