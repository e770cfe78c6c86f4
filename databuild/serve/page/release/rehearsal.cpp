#include "databuild/serve/page/release/rehearsal.h"

#include <tbb/task_arena.h>

#include <algorithm>

#include "databuild/graph/job_costs.h"
#include "databuild/project/configurations.h"

namespace databuild::serve {
namespace {

constexpr std::chrono::milliseconds kCompilingTurn(300);
// A turn ends only between batches, so each is to take a core about this long.
constexpr uint64_t kBatchMicroseconds = 100'000;
constexpr uint64_t kLookUpMicroseconds = 50;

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
  if (unbuilt_.empty()) show_({"Waiting for another build"});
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
  is_compiled_ = unbuilt_.empty();
  return std::optional<Release>();
}

void Rehearsal::ListUnbuilt(Engine& engine, const Plan& plan) {
  AssetTable& assets = engine.graph.assets;
  for (const auto& [compiler, groups] : plan.groups) {
    for (const int64_t group : groups) {
      const int64_t now = assets.groups().at(group).generation;
      const int64_t since = std::max(std::exchange(listed_through_[{compiler, group}], now),
                                     engine.results.rows.BuiltThrough(compiler, group));
      if (since < now)
        std::ranges::copy(assets.ChangedSince(group, since), std::back_inserter(unbuilt_));
    }
  }
}

Status Rehearsal::CompileSome(Engine& engine, BuildPass& pass) {
  ListUnbuilt(engine, pass.plan());
  Graph& graph = engine.graph;
  const Configuration& configuration = pass.plan().configurations[0];
  const auto cores = static_cast<uint64_t>(tbb::this_task_arena::max_concurrency());
  const auto end = std::chrono::steady_clock::now() + kCompilingTurn;
  while (!unbuilt_.empty() && std::chrono::steady_clock::now() < end) {
    show_({"Compiling", built_, built_ + unbuilt_.size()});
    Selection batch;
    size_t left = unbuilt_.size();
    for (uint64_t work = 0; left > 0 && work < cores * kBatchMicroseconds;) {
      const Asset* asset = graph.assets.Find(unbuilt_[--left]);
      if (asset == nullptr) continue;
      batch.AddAsset(graph, *asset);
      const Settings options =
          graph.BuilderOf(*asset).Options(configuration.target, configuration.environment);
      // A long job fills one core, and no more.
      work += std::clamp(CompileCost(graph, *asset, options).microseconds, kLookUpMicroseconds,
                         kBatchMicroseconds);
    }
    DB_TRY(pass.Compile(batch, [](TypeId, const Digest&) { return true; }));
    built_ += unbuilt_.size() - left;
    unbuilt_.resize(left);
  }
  return {};
}

Result<Release> Rehearsal::Audit(std::unique_ptr<Engine> engine, const Configuration& configuration,
                                 Blobs& blobs) {
  show_({"Running the gate"});
  built_ = 0;
  listed_through_.clear();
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
