#pragma once
#include "databuild/workspace/workspace.h"

namespace databuild {

struct PullReport {
  repository::CommitInfo head;
  /// Versions received.
  size_t changes = 0;
  /// Of edits that are now out of date, and of the user's held integrations.
  std::vector<Diagnostic> warnings;
};

/// Takes the commits since the last pull, or only the next one, and settles.
Result<PullReport> PullCommits(Workspace& copy, bool one_commit = false);

/// Brings each file on the disk that has no local edit up to the newest version. The rest keep the
/// version that they are based on, and so are stale. Returns a warning for each of those.
Result<std::vector<Diagnostic>> Settle(Workspace& copy);

}  // namespace databuild
