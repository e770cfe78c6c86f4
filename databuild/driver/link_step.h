#pragma once
#include <functional>
#include <set>

#include "databuild/compile/plan.h"
#include "databuild/driver/build.h"

namespace databuild {

/// What the steps before found wrong.
struct Soundness {
  bool project = true;
  /// Compilers and groups with an asset that failed, missed a requirement or is out of date.
  std::set<std::pair<int64_t, int64_t>> unsound_groups;
};

/// Adds diagnostics to the report, and says whether any is an error.
using DiagnosticSink = std::function<bool(std::vector<Diagnostic>)>;

/// Makes every manifest and runs the checks that span one: references, budgets and the leak gate.
/// Then commits, and publishes the manifests and bundles that may be.
Status LinkManifests(Engine& engine, const BuildRequest& request, const Plan& plan,
                     const Soundness& soundness, const DiagnosticSink& report_diagnostics,
                     BuildReport& report);

}  // namespace databuild
