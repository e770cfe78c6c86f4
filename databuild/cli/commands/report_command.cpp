#include <fmt/core.h>

#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/package_session.h"
#include "manifests/reports/report_bundles.h"
#include "manifests/reports/report_history.h"
#include "manifests/reports/report_render.h"

namespace databuild {
namespace {

Result<std::string> ChooseFormat(const Options& options) {
  const std::string format = options.Value("--format");
  if (format.empty()) return std::string(options.json ? "json" : "text");
  if (format != "text" && format != "json" && format != "markdown") {
    return Error(codes::kUsage, fmt::format("'{}' is not a report format", format),
                 "use text, json or markdown");
  }
  if (options.json && format != "json") {
    return Error(codes::kUsage, fmt::format("--json and --format {} disagree", format),
                 "leave one of them out");
  }
  return format;
}

Status CompareWithEarlier(PackageSession& open, const ReportedBuild& build, Report& report) {
  const std::string path = open.session.options.PathOnDisk(report.since);
  if (IsFolder(path) && !IsFile(path + "/manifest.json")) {
    // What `--bundle --out` wrote has a folder for each configuration.
    const std::string own = path + "/" + open.configuration.name;
    return CompareWithBundles(IsFolder(own) ? own : path, build, report);
  }
  DB_ASSIGN(const ManifestReader earlier, open.session.NamedManifest(report.since));
  DB_ASSIGN(std::vector<ManifestEntry> entries, earlier.ReadAll());
  std::vector<BlobId> files;
  for (const ManifestEntry& entry : entries) {
    if (entry.guid.type() == kPackageType && !entry.failed)
      files.push_back({entry.digest, entry.size});
  }
  // What the earlier build left out is not known, so today's sources stand in.
  SourceGuards guards = open.guards;
  guards.has_package_files = !files.empty();
  open.session.engine->farm.Fetch(std::move(files), earlier.store());
  DB_ASSIGN(const PackageSet packages,
            PackageSet::Resolve(std::move(entries), earlier.store(), guards, open.date));
  CompareManifests(earlier.root(), packages, open.manifest.root(), open.packages, report);
  return {};
}

Result<std::vector<LoadRecord>> LoadTimes(const PackageSession& open, const ReportedBuild& build,
                                          BundleState bundles) {
  const std::string history =
      open.session.project().state().LoadTimes().Of(open.configuration.name);
  if (bundles != BundleState::kCurrent) return ReadLoadHistory(history);
  DB_ASSIGN(const LoadRecord record, TimeLoads(build));
  return RecordLoad(history, record);
}

Result<Report> MakeReport(const Options& options, PackageSession& open) {
  DB_ASSIGN(const KeyRing keys,
            KeyRing::Load(options.ship.keys.empty() ? "" : options.PathOnDisk(options.ship.keys)));
  const ReportedBuild build{open.manifest, open.packages, open.date, open.bundle_folder, keys};
  Report report = MeasureSizes(open.manifest.root(), open.packages);
  report.configuration = open.configuration.name;
  report.date = open.date;
  report.budgets = open.budgets;
  report.since = options.Value("--since");
  DB_ASSIGN(report.bundles, CheckBundles(build));
  if (!report.since.empty()) DB_TRY(CompareWithEarlier(open, build, report));
  DB_ASSIGN(report.loads, LoadTimes(open, build, report.bundles));
  return report;
}

}  // namespace

Result<int> RunPackageReport(const Options& options) {
  DB_ASSIGN(const std::string format, ChooseFormat(options));
  DB_ASSIGN(const std::unique_ptr<PackageSession> open, PackageSession::Open(options));
  DB_ASSIGN(const Report report, MakeReport(options, *open));
  DB_TRY(format == "json"
             ? PrintJson(ToJson(report))
             : WriteOutput(format == "text" ? RenderText(report) : RenderMarkdown(report)));
  return open->failed || report.OverBudget() ? kFailed : kSucceeded;
}

}  // namespace databuild
