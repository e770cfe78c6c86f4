#pragma once
#include <string>
#include <vector>

#include "databuild/build/workspace.h"

namespace databuild {

struct MoveReport {
  /// Old and new asset paths.
  std::vector<std::pair<std::string, std::string>> moved;
  /// Files whose references were rewritten, by their new paths.
  std::vector<std::string> rewritten;
  std::vector<Diagnostic> warnings;
};

/// `databuild mv`: moves a file with its sidecar and specializations, or a folder; rewrites the
/// references to and from them; and records their ids. Every edit is prepared before any is made,
/// and those made are undone when one fails.
Result<MoveReport> MoveAssets(Workspace& workspace, const std::string& from, const std::string& to);

}  // namespace databuild
