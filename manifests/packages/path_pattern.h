#pragma once
#include <string>
#include <vector>

#include "core/glob.h"

namespace databuild {

/// One reading of a package's path or glob, from the assets folder.
struct PathPattern {
  /// Folded. As a plain path, whatever it holds.
  std::string path;
  /// Every match starts with this.
  std::string prefix;
  Glob glob;

  bool Matches(std::string_view folded) const;
};

/// From the folder of `file`, and then from the assets folder. The first that matches anything
/// holds.
std::vector<PathPattern> ReadingsOf(std::string_view file, const std::string& written);

}  // namespace databuild
