#pragma once
#include <string>
#include <vector>

#include "core/glob.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// A limit on the compiled bytes of each package whose name matches.
struct Budget {
  std::string pattern;
  Glob packages;
  /// Empty for all types together.
  std::string type;
  uint64_t limit = 0;
  /// In the project file.
  Position at;
};

struct BudgetUse {
  std::string package;
  std::string type;
  uint64_t bytes = 0;
  uint64_t limit = 0;
  Position at;
};

std::vector<BudgetUse> MeasureBudgets(const ManifestReader& manifest, const PackageSet& set,
                                      const std::vector<Budget>& budgets);

}  // namespace databuild
