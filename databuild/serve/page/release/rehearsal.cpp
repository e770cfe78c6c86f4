#include "databuild/serve/page/release/rehearsal.h"

#include "databuild/project/configurations.h"

namespace databuild::serve {
namespace {

constexpr std::chrono::milliseconds kCompilingTurn(300);

}  // namespace

Result<Configuration> ReleaseQuestion::ConfigurationIn(const Project& project) const {
  ConfigurationChoice choice{{target}, {environment}};
  for (size_t axis = 0; axis < audience.size(); ++axis) choice.audience[axis] = {audience[axis]};
  DB_ASSIGN(const auto configurations, ExpandConfigurations(project, choice));
  if (configurations.size() == 1) return configurations[0];
  return Error(codes::kUnknownConfiguration, "a release has one configuration",
               "give one name for each part of it");
}

Rehearsal::Rehearsal(ReleaseQuestion question, BuildRequest audit,
                     std::function<void(Progress)> show)
    : question_(std::move(question)), audit_(std::move(audit)), show_(std::move(show)) {
  audit_.ship.date = question_.date;
  audit_.ship.reads_project_executables = !question_.assets_only;
}

void Rehearsal::Waiting() {
  if (unbuilt_.size() == 0) show_({"Waiting for another build"});
}

Result<std::optional<Release>> Rehearsal::TakeTurn(const LiveProject& live, Blobs& blobs) {
  const bool audits = std::exchange(is_compiled_, false);
  // Not the server's own, which is the last good one while the project file or a schema is broken.
  DB_ASSIGN(const auto open, OpenProject::Load(live.project().root, live.project().state_folder));
  DB_ASSIGN(const Configuration configuration, question_.ConfigurationIn(open->project()));
  DB_ASSIGN(auto engine, Engine::Open(*open, live.options, *this));
  if (audits) {
    DB_ASSIGN(Release release, Audit(std::move(engine), configuration, blobs));
    return std::optional(std::move(release));
  }
  DB_TRY(Build(*engine, {.on_demand = [&](BuildPass& pass) { return CompileSome(*engine, pass); },
                         .configurations = {configuration},
                         .farm = audit_.farm}));
  DB_TRY(engine->Commit());
  is_compiled_ = unbuilt_.size() == 0;
  return std::optional<Release>();
}

Status Rehearsal::CompileSome(Engine& engine, BuildPass& pass) {
  unbuilt_.AddChanged(engine, pass.plan());
  const auto compile = [&](const Selection& batch) -> Status {
    DB_TRY(pass.Compile(batch, [](TypeId, const Digest&) { return true; }));
    return {};
  };
  const auto end = std::chrono::steady_clock::now() + kCompilingTurn;
  while (unbuilt_.size() > 0 && std::chrono::steady_clock::now() < end) {
    show_({"Compiling", unbuilt_.done(), unbuilt_.done() + unbuilt_.size()});
    DB_TRY(unbuilt_.CompileBatch(engine.graph, pass.plan().configurations[0], compile));
  }
  return {};
}

Result<Release> Rehearsal::Audit(std::unique_ptr<Engine> engine, const Configuration& configuration,
                                 Blobs& blobs) {
  show_({"Running the gate"});
  unbuilt_ = {};
  BuildRequest request = audit_;
  request.compile = {"all"};
  request.configurations = {configuration};
  DB_ASSIGN(BuildReport report, Build(*engine, request));
  const SourceGuards guards = GuardReader(engine->graph, engine->results).Read(configuration);
  const std::vector<LeftOutFile> left_out = ListLeftOut(engine->graph, configuration);
  DB_TRY(engine->branch->status());
  const Result<KeyRing> keys = KeyRing::Load(audit_.ship.KeysFolder(engine->graph.project));
  engine.reset();

  Release release{.chains = std::move(report.shipped.chains), .gate = report.shipped.gate};
  for (Diagnostic& found : report.diagnostics)
    (found.is_error() ? release.errors : release.warnings).push_back(std::move(found));
  // The gate has reported keys that cannot be read.
  if (keys.ok()) release.keys = keys->names();
  DB_ASSIGN(const auto store, blobs.Store());
  DB_ASSIGN(const ManifestReader manifest,
            ManifestReader::Open(report.roots.at(configuration.name), *store));
  DB_ASSIGN(const PackageSet set, PackageSet::Resolve(manifest, guards, question_.date));
  release.contents = ReleaseContents::Of(manifest, set, left_out, question_.date);
  return release;
}

}  // namespace databuild::serve
