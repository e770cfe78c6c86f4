#pragma once
#include <string>
#include <vector>

#include "databuild/build/workspace.h"
#include "manifests/path_pattern.h"

namespace databuild {

/// Answers whether a package's pattern matches any source file, of whatever stage or locale.
class SourceMatcher {
 public:
  explicit SourceMatcher(Workspace& workspace) : workspace_(workspace) {}

  bool MatchesAnyFile(const PathPattern& pattern);

 private:
  Workspace& workspace_;
  /// Folded with a final `/`, and as on the disk. Loaded when first needed.
  std::vector<std::pair<std::string, std::string>> folders_;
};

/// A root that matches nothing is an error, and a private pattern that does a warning.
std::vector<Diagnostic> CheckPackagePatterns(Workspace& workspace);

}  // namespace databuild
