#include "databuild/cli/current_build.h"

#include <algorithm>

#include "databuild/cli/output.h"

namespace databuild {
namespace {

Diagnostic NotSound(const std::string& configuration) {
  return Error(codes::kAssetFailed, configuration + " is not whole and sound",
               "correct its errors");
}

}  // namespace

Result<BuildReport> BuildNow(Session& session, BuildObserver& progress, BuildRequest request) {
  const Options& options = session.options;
  DB_ASSIGN(Engine* const engine, session.Lock(progress));
  if (request.compile.empty()) request.compile = {"all"};
  if (request.configurations.empty()) request.configurations = session.configurations;
  request.farm = {options.farm.distribute, options.farm.compiled_pull, false, options.farm.branch};
  DB_ASSIGN(request.ship.date, options.Date());
  return Build(*engine, request);
}

void PrintErrors(const BuildReport& report) {
  std::vector<Diagnostic> errors;
  std::ranges::copy_if(report.diagnostics, std::back_inserter(errors), &Diagnostic::is_error);
  PrintDiagnostics(errors);
}

Status RefuseWithheld(const BuildReport& report) {
  if (report.withheld.empty()) return {};
  PrintErrors(report);
  return NotSound(report.withheld[0]);
}

Result<ManifestReader> ManifestOf(Session& session, ByteView root) {
  session.engine.reset();
  DB_ASSIGN(BranchlessStore* const store, session.Store());
  return ManifestReader::Open(root, *store);
}

Result<LooseBuild> BuildLooseFiles(Session& session, BuildObserver& progress, bool needs_bytes,
                                   const std::vector<std::string>& executables) {
  DB_ASSIGN(const Configuration configuration, session.OnlyConfiguration());
  BuildRequest request{.strict = session.options.build.strict};
  DB_ASSIGN(request.ship, session.options.Shipping(WayOut::kLooseFiles));
  request.ship.executables.insert(request.ship.executables.end(), executables.begin(),
                                  executables.end());
  if (needs_bytes) request.needs_bytes = [](TypeId, const Digest&) { return true; };
  DB_ASSIGN(BuildReport report, BuildNow(session, progress, std::move(request)));
  DB_TRY(session.Report(report.diagnostics));
  const auto files = report.shipped.loose.find(configuration.name);
  if (files == report.shipped.loose.end()) return NotSound(configuration.name);
  return LooseBuild{report.manifests.at(configuration.name), std::move(files->second),
                    HasErrors(report.diagnostics)};
}

}  // namespace databuild
