#include "manifests/packages/budgets.h"

#include "core/text.h"

namespace databuild {

std::vector<BudgetUse> MeasureBudgets(const ManifestReader& manifest, const PackageSet& set,
                                      const std::vector<Budget>& budgets) {
  std::vector<BudgetUse> uses;
  for (const Budget& budget : budgets) {
    for (const Package& package : set.packages) {
      if (package.left_out || !budget.packages.Matches(Fold(package.name))) continue;
      BudgetUse& use =
          uses.emplace_back(BudgetUse{package.name, budget.type, 0, budget.limit, budget.at});
      for (const uint32_t member : package.members) {
        const ManifestEntry& entry = set.entries[member];
        if (budget.type.empty() || manifest.TypeOf(entry.guid).name == budget.type)
          use.bytes += entry.size;
      }
    }
  }
  return uses;
}

}  // namespace databuild
