#include "databuild/cli/package_session.h"

#include "core/platform/folder.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/current_build.h"
#include "databuild/ship/budget_check.h"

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
  Engine* const engine = open->session.engine.get();
  DB_ASSIGN(open->manifest,
            ManifestReader::Open(report.roots.at(open->configuration.name), *engine->store));
  open->guards = GuardReader(engine->graph, engine->results).Read(open->configuration);
  DB_TRY(engine->branch->status());
  DB_ASSIGN(open->packages, PackageSet::Resolve(open->manifest, open->guards, open->date));
  const std::vector<Diagnostic>& doubts = open->packages.doubts;
  report.diagnostics.insert(report.diagnostics.end(), doubts.begin(), doubts.end());
  PrintErrors(report);
  open->failed = HasErrors(report.diagnostics);
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(engine->graph));
  open->budgets = MeasureBudgets(open->manifest, open->packages, budgets);

  return open;
}

}  // namespace databuild
