#include "databuild/cli/package_session.h"

#include "core/platform/folder.h"
#include "databuild/build/build.h"
#include "databuild/build/package_checks.h"
#include "databuild/cli/commands.h"
#include "databuild/cli/output.h"

namespace databuild {

Result<std::unique_ptr<PackageSession>> PackageSession::Open(const Options& options) {
  DB_ASSIGN(Session opened, Session::Open(options));
  std::unique_ptr<PackageSession> open(new PackageSession{.session = std::move(opened)});
  DB_ASSIGN(open->configuration, open->session.OnlyConfiguration());
  DB_ASSIGN(open->date, options.Date());
  DB_ASSIGN(Workspace* const workspace, open->session.Lock(open->progress));
  open->bundle_folder =
      BundleFolderOf(workspace->project, options.PathOnDisk(options.out), open->configuration.name);
  // A report compares compiled bytes with bundles, where there are any.
  const bool reads_all = options.command == RunPackageReport &&
                         (IsFolder(open->bundle_folder) || !options.Value("--since").empty());
  const auto needs_bytes = [=](TypeId type, const Digest&) {
    return reads_all || type == kPackageType;
  };
  DB_ASSIGN(BuildReport report, Build(*workspace, {.compile = {"all"},
                                                   .configurations = {open->configuration},
                                                   .needs_bytes = needs_bytes}));
  std::erase_if(report.diagnostics, [](const Diagnostic& found) { return !found.is_error(); });
  PrintDiagnostics(report.diagnostics);
  open->failed = !report.diagnostics.empty();

  DB_ASSIGN(open->manifest,
            ManifestReader::Open(report.roots.at(open->configuration.name), *workspace->store));
  DB_ASSIGN(open->packages, LoadPackages(*workspace, open->configuration, open->manifest));
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(*workspace));
  open->budgets = MeasureBudgets(open->manifest, open->packages, budgets);

  return open;
}

}  // namespace databuild
