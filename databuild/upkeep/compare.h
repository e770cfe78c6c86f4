// Data Compare: builds that must agree, and why they do not.
#pragma once
#include "databuild/project/open_project.h"
#include "databuild/upkeep/compare_causes.h"

namespace databuild {

struct CompareRequest {
  /// For every build: the configuration flags, and `--frozen` or `--memory`.
  std::vector<std::string> flags;
  /// The flags that name the project's own cache, and its farm. With no farm, a worker is started.
  std::vector<std::string> cache_flags;
  std::vector<std::string> farm_flags;
  bool has_farm = false;
  int threads = 1;
  std::function<void(const std::string& run)> starting;
};

struct Comparison {
  std::vector<std::string> runs;
  size_t assets = 0;
  /// How many results a worker made.
  size_t distributed = 0;
  std::vector<Difference> differences;
};

/// Each build is a process of its own. All but the incremental one have a new, temporary state.
Result<Comparison> Compare(const OpenProject& open, const CompareRequest& request);

}  // namespace databuild
