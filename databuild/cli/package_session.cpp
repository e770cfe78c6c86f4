#include "databuild/cli/package_session.h"

#include "databuild/build/build.h"
#include "databuild/build/package_checks.h"
#include "databuild/cli/output.h"

namespace databuild {

Result<std::unique_ptr<PackageSession>> PackageSession::Open(const Options& options) {
  DB_ASSIGN(Session opened, Session::Open(options));
  std::unique_ptr<PackageSession> open(new PackageSession{.session = std::move(opened)});
  DB_ASSIGN(open->configuration, open->session.OnlyConfiguration());
  DB_ASSIGN(open->date, options.Date());
  DB_ASSIGN(Workspace* const workspace, open->session.Lock(open->progress));
  DB_ASSIGN(BuildReport report,
            Build(*workspace, {.compile = {"all"}, .configurations = {open->configuration}}));
  std::erase_if(report.diagnostics, [](const Diagnostic& found) { return !found.is_error(); });
  PrintDiagnostics(report.diagnostics);
  open->failed = !report.diagnostics.empty();

  DB_ASSIGN(open->manifest,
            ManifestReader::Open(report.roots.at(open->configuration.name), *workspace->store));
  DB_ASSIGN(open->packages, LoadPackages(*workspace, open->configuration, open->manifest));
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(*workspace));
  open->budgets = MeasureBudgets(open->manifest, open->packages, budgets);
  open->bundle_folder =
      BundleFolderOf(workspace->project, options.PathOnDisk(options.out), open->configuration.name);
  return open;
}

}  // namespace databuild
