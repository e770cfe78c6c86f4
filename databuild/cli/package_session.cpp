#include "databuild/cli/package_session.h"

#include "core/platform/folder.h"
#include "databuild/build/budget_check.h"
#include "databuild/cli/commands.h"
#include "databuild/cli/current_build.h"

namespace databuild {

Result<std::unique_ptr<PackageSession>> PackageSession::Open(const Options& options) {
  DB_ASSIGN(Session opened, Session::Open(options));
  std::unique_ptr<PackageSession> open(new PackageSession{.session = std::move(opened)});
  DB_ASSIGN(open->configuration, open->session.OnlyConfiguration());
  DB_ASSIGN(open->date, options.Date());
  open->bundle_folder = BundleFolderOf(open->session.project(), options.PathOnDisk(options.out),
                                       open->configuration.name);
  // A report compares compiled bytes with bundles, where there are any.
  const bool reads_all = options.command == RunPackageReport &&
                         (IsFolder(open->bundle_folder) || !options.Value("--since").empty());
  const auto needs_bytes = [=](TypeId type, const Digest&) {
    return reads_all || type == kPackageType;
  };
  DB_ASSIGN(BuildReport report,
            BuildNow(open->session, open->progress, {.needs_bytes = needs_bytes}));
  Workspace* const workspace = open->session.workspace.get();
  DB_ASSIGN(open->manifest,
            ManifestReader::Open(report.roots.at(open->configuration.name), *workspace->store));
  open->guards = GuardReader(*workspace).Read(open->configuration);
  DB_TRY(workspace->branch->status());
  DB_ASSIGN(open->packages, PackageSet::Resolve(open->manifest, open->guards, open->date));
  const std::vector<Diagnostic>& doubts = open->packages.doubts;
  report.diagnostics.insert(report.diagnostics.end(), doubts.begin(), doubts.end());
  PrintErrors(report);
  open->failed = HasErrors(report.diagnostics);
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(*workspace));
  open->budgets = MeasureBudgets(open->manifest, open->packages, budgets);

  return open;
}

}  // namespace databuild
