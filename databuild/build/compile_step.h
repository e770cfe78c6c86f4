#pragma once
#include <map>
#include <set>
#include <string>

#include "databuild/build/plan.h"

namespace databuild {

struct CompileCounts {
  /// Runs of a builder, failed ones too.
  size_t compiled = 0;
  /// Results that were neither reused nor just compiled, as their assets are blocked.
  size_t blocked = 0;
  /// Results that are out of date and were not selected, and the groups that they are in.
  size_t left_out = 0;
  std::set<std::pair<int64_t, int64_t>> incomplete;
  /// By BuilderInfo::counter.
  std::map<std::string, size_t> counters;
};

/// Brings the plan's rows up to date, through the three tiers: a group that has not changed is
/// skipped whole, then a row of the branch is kept, then the branchless database is asked. Without
/// `incremental`, every selected asset is compiled. An out-of-date row that is not selected is
/// removed.
Result<CompileCounts> CompilePlan(Workspace& workspace, const Plan& plan,
                                  const Selection& selection, bool incremental);

}  // namespace databuild
