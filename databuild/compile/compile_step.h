#pragma once
#include <functional>
#include <map>
#include <set>
#include <string>

#include "databuild/compile/plan.h"
#include "databuild/graph/selection.h"
#include "databuild/jobs/executor.h"

namespace databuild {

/// Says, of a result's type and blob, whether the bytes must be on this machine.
using BlobFilter = std::function<bool(TypeId, const Digest&)>;

struct CompileOptions {
  /// Without it, every selected asset is compiled.
  bool incremental = true;
  /// Results from the shared cache come without their bytes. Those that this accepts are
  /// downloaded, or else compiled. May be empty.
  BlobFilter needs_bytes;
  /// The same goes for those that a cache lacks, which a publish will have to upload.
  bool will_publish = false;
  /// A manifest will be made, so no out-of-date row may be left, selected or not. Pointers to
  /// assets do not outlast such a step.
  bool will_link = true;
  /// Receives the keys of the results that are compiled. May be null.
  std::unordered_set<Hash>* compiled_keys = nullptr;
};

struct CompileCounts {
  /// Runs of a builder, failed ones too.
  size_t compiled = 0;
  /// Those of them that only stored a file, and those that were a worker's.
  size_t copied = 0;
  size_t distributed = 0;
  /// Results from the shared cache, and blobs downloaded for results.
  size_t pulled = 0;
  size_t fetched = 0;
  /// Results that were neither reused nor just compiled, as their assets are blocked.
  size_t blocked = 0;
  /// Results that are out of date and were not selected, and the groups that they are in.
  size_t left_out = 0;
  std::set<std::pair<int64_t, int64_t>> incomplete;
  /// By BuilderInfo::counter.
  std::map<std::string, size_t> counters;
};

/// Brings the plan's rows up to date, through the three tiers: a group that has not changed is
/// skipped whole, then a row of the branch is kept, then the branchless database is asked, and then
/// the shared cache. An out-of-date row that is not selected is removed.
Result<CompileCounts> CompilePlan(Graph& graph, Results& results, Executor& executor,
                                  const Plan& plan, const Selection& selection,
                                  const CompileOptions& options);

}  // namespace databuild
