#pragma once
#include <string>
#include <vector>

#include "databuild/compile/results.h"

namespace databuild {

/// What one locale still lacks, among the assets that some locale has its own file of. The file
/// of a locale that it falls back on counts as its own.
struct LocaleGaps {
  struct Missing {
    std::string path;
    bool has_fallback = false;
  };
  struct Untranslated {
    std::string path;
    int64_t strings = 0;
  };

  std::string locale;
  size_t localized_assets = 0;
  /// Both in path order.
  std::vector<Missing> missing;
  std::vector<Untranslated> untranslated;
};

/// One for each locale of the configurations, which have just been built.
std::vector<LocaleGaps> FindLocaleGaps(Graph& graph, Results& results,
                                       const std::vector<Configuration>& configurations);

}  // namespace databuild
