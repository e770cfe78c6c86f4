#pragma once
#include <memory>
#include <string>
#include <vector>

#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "manifests/packages/budgets.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// One configuration's packages, after bringing its build up to date, so that no answer is stale.
struct PackageSession {
  static Result<std::unique_ptr<PackageSession>> Open(const Options& options);

  Progress progress;
  Session session;
  Configuration configuration;
  ManifestReader manifest;
  SourceGuards guards;
  PackageSet packages;
  std::string date;
  /// May not exist.
  std::string bundle_folder;
  std::vector<BudgetUse> budgets;
  /// The build had errors, which have been printed.
  bool failed = false;
};

}  // namespace databuild
