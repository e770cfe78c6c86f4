// Data Compare: builds that must agree, and why they do not.
#pragma once
#include "databuild/project/open_project.h"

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

struct Difference {
  std::string path;
  std::string builder;
  std::string configuration;
  /// The run that differs from the first.
  std::string run;
  /// "byte 12", "field stats.health".
  std::string place;
  /// "uninitialized-memory", "clock", "static-state", "stale-cache" or "worker".
  std::string cause;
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

/// An error that says what differs, and what to look for.
Diagnostic Describe(const Difference& difference);

}  // namespace databuild
