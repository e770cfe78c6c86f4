#pragma once
#include "databuild/driver/build.h"
#include "databuild/workspace/workflow/notices.h"
#include "databuild/workspace/workflow/with_engine.h"

namespace databuild {

struct CiSettings {
  NoticeSettings notices;
  bool distribute = false;
  bool strict = false;
};

struct CiRound {
  /// Its id is 0 when there was none to build.
  repository::CommitInfo commit;
  BuildReport report;
  std::vector<std::string> told;
  /// About the notices and the farm, rather than the content.
  std::vector<Diagnostic> warnings;
  /// Whether the last commit built has failures, or has yet to be published.
  bool failing = false;
  bool unpublished = false;
};

/// Builds the branch's next commit in every configuration, publishes the results, and sends what
/// notices are due. What it has built and said is kept in the workspace, so a restart repeats
/// neither. After an error, the next round takes up the same commit.
Result<CiRound> RunCiRound(const Binding& binding, const WithEngine& with_engine,
                           const CiSettings& settings);

}  // namespace databuild
