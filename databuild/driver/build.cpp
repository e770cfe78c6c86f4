#include "databuild/driver/build.h"

#include <algorithm>
#include <thread>

#include "core/path.h"
#include "core/sleep.h"
#include "core/text.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/compile/compile_step.h"
#include "databuild/compile/recheck.h"
#include "databuild/compile/requirement_checks.h"
#include "databuild/driver/link_step.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/graph_update.h"
#include "databuild/graph/source_matcher.h"
#include "remote/published_indexes.h"

namespace databuild {
namespace {

// How often a build starts again because a file was saved while it ran.
constexpr int kMaxPasses = 3;

// Keeps finished work durable even while every thread is busy with a long job.
std::jthread FlushInBackground(BranchlessStore& store) {
  return std::jthread([&store](const std::stop_token& stop) {
    while (SleepUnlessStopped(std::chrono::milliseconds(100), stop)) store.FlushIfDue();
  });
}

class BuildRun final : private BuildPass {
 public:
  BuildRun(Engine& engine, const BuildRequest& request) : engine_(engine), request_(request) {}

  BuildRun(const BuildRun&) = delete;
  BuildRun& operator=(const BuildRun&) = delete;
  ~BuildRun() override {
    engine_.cache.published = nullptr;
    engine_.executor.distributes = false;
  }

  Result<BuildReport> Run() {
    for (const Builder* builder : engine_.graph.builders.All()) {
      if (!builder->info().counter.empty()) report_.counters[builder->info().counter] = 0;
    }
    DB_ASSIGN(const std::string branch, ChooseFarmBranches());
    engine_.executor.distributes = request_.farm.distribute;
    for (int pass = 1; pass <= kMaxPasses; ++pass) {
      DB_TRY(Pass());
      const std::vector<std::string> changed = engine_.graph.reader.TakeChanged();
      if (changed.empty()) break;
      for (const std::string& path : changed)
        engine_.graph.provider.Distrust(engine_.graph.sources, path);
    }
    Append(engine_.graph.project.problems);
    Append(engine_.graph.classifier.Problems());
    if (!request_.on_demand) {
      Append(CheckPackagePatterns(engine_.graph, PackageFiles(engine_.graph)));
      Append(engine_.graph.classifier.UnusedRules(
          [&](uint64_t rule) { return engine_.graph.assets.tallies().IsMatched(rule); }));
    }
    soundness_.project = !HasErrors(report_.diagnostics);
    Count();
    if (!request_.compile.empty() && request_.recheck_percent > 0) {
      engine_.executor.distributes = false;
      DB_ASSIGN(RecheckCounts audit,
                RecheckResults(engine_.graph, engine_.results, engine_.executor, plan_, selection_,
                               compiled_keys_, request_.recheck_percent));
      report_.audited = audit.audited;
      if (Append(std::move(audit.diagnostics))) soundness_.project = false;
    }
    if (!request_.compile.empty()) {
      engine_.executor.timeline.Begin("link");
      Replay();
      const DiagnosticSink sink = [this](std::vector<Diagnostic> found) {
        return Append(std::move(found));
      };
      DB_TRY(request_.links ? LinkManifests(engine_, request_, plan_, soundness_, sink, report_)
                            : engine_.Commit());
    }
    if (shared_ && request_.compile.empty() && !request_.on_demand) shared_->Wait();
    if (request_.farm.publish) DB_TRY(Publish(branch));
    // Not through Append: the farm's and the cache's troubles are no fault of the content, even
    // under --strict.
    for (const Diagnostic& warning : engine_.farm.Warnings())
      report_.diagnostics.push_back(warning);
    for (Diagnostic& warning : std::exchange(engine_.warnings, {}))
      report_.diagnostics.push_back(std::move(warning));
    report_.imported = std::exchange(engine_.graph.imports, 0);
    report_.distributed += std::exchange(engine_.graph.distributed_imports, 0);
    report_.downloaded = engine_.graph.provider.Downloaded();
    report_.traffic = engine_.farm.traffic();
    TidyDiagnostics(report_.diagnostics);
    return std::move(report_);
  }

 private:
  const Plan& plan() const override { return plan_; }

  Result<size_t> Compile(const Selection& selection, BlobFilter needs_bytes) override {
    DB_ASSIGN(const CompileCounts counts,
              CompilePlan(engine_.graph, engine_.results, engine_.executor, plan_, selection,
                          {.needs_bytes = std::move(needs_bytes), .will_link = false}));
    return counts.compiled;
  }

  void ReportAll() override {
    selection_ = Selection::All();
    Replay();
  }

  // Returns whether any is an error.
  bool Append(std::vector<Diagnostic> diagnostics, const Asset* about = nullptr,
              std::optional<int64_t> compiler = {}) {
    if (diagnostics.empty()) return false;
    std::set<std::string> targets;
    for (const Configuration& each : request_.configurations) targets.insert(each.target.name);
    DropWaived(engine_.graph, about, compiler ? plan_.TargetsOf(*compiler) : targets, diagnostics);
    for (Diagnostic& diagnostic : diagnostics) {
      if (diagnostic.owner.empty() && about != nullptr)
        diagnostic.owner = engine_.graph.OwnerOf(*about);
      if (diagnostic.owner.empty()) diagnostic.owner = engine_.graph.project.owner;
      if (request_.strict) diagnostic.severity = Severity::kError;
      report_.diagnostics.push_back(diagnostic);
    }
    return HasErrors(diagnostics);
  }

  BlobFilter BytesNeeded() const {
    const ShipRequest& ship = request_.ship;
    if (ship.way == WayOut::kBundles ||
        std::ranges::any_of(request_.configurations, [&](const Configuration& each) {
          return ship.Gates(each.environment);
        }))
      return [](TypeId, const Digest&) { return true; };
    if (engine_.graph.project.budgets.empty() && ship.way != WayOut::kLooseFiles)
      return request_.needs_bytes;
    return [&asked = request_.needs_bytes](TypeId type, const Digest& digest) {
      return type == kPackageType || (asked && asked(type, digest));
    };
  }

  // Starts the pull, and gives the branch to publish as.
  Result<std::string> ChooseFarmBranches() {
    const FarmRequest& farm = request_.farm;
    if (!farm.pull && !farm.publish) return std::string();
    const Project& project = engine_.graph.project;
    const BranchStanding standing = engine_.sources.standing();
    DB_ASSIGN(std::string published, farm.publish
                                         ? BranchToPublish(standing, farm.branch, project.remote,
                                                           !farm.reservation.empty())
                                         : std::string());
    if (!farm.pull) return published;
    if (farm.branch.empty() && !standing.failure.ok()) {
      const Diagnostic& failure = standing.failure.error();
      engine_.warnings.push_back(
          Warning(failure.code, "only the main branch's results are pulled: " + failure.cause,
                  failure.fix + ", or name the branch with --remote-branch"));
    }
    engine_.cache.published =
        &shared_.emplace(engine_.farm, *engine_.store, project.state().folder(),
                         BranchToPull(standing, farm.branch, project.remote));
    return published;
  }

  Status Publish(const std::string& branch) {
    engine_.executor.timeline.Begin("publish");
    std::string reservation = request_.farm.reservation;
    if (!reservation.empty() && (HasErrors(report_.diagnostics) || report_.left_out > 0)) {
      reservation.clear();
      Append(
          {Error(codes::kPublishFailed, "the build was not reserved, as it is not whole and sound",
                 "correct its errors, and compile all")});
    }
    DB_ASSIGN(report_.published,
              PublishResults(engine_.graph, engine_.results, plan_, branch, reservation));
    report_.published.branch = branch;
    Append(report_.published.diagnostics);
    return {};
  }

  // Imports come before the graph that a Selection needs, so this goes by the words alone.
  std::function<bool(const Asset&)> ImportsAgain() const {
    if (request_.incremental) return {};
    return [this](const Asset& asset) {
      return std::ranges::any_of(request_.compile, [&](const std::string& word) {
        return word == "all" || Fold(word) == Fold(engine_.graph.BuilderOf(asset).info().type) ||
               IsWithin(Fold(asset.file.path), Fold(ToAssetPath(engine_.graph, word)));
      });
    };
  }

  Status Pass() {
    report_.diagnostics.clear();
    DB_ASSIGN(std::vector<Diagnostic> pulled,
              engine_.Pull(request_.on_demand ? Engine::Saving::kLater : Engine::Saving::kNow,
                           ImportsAgain()));
    Append(std::move(pulled));
    plan_ = MakePlan(engine_.graph, engine_.results, request_.configurations);
    if (request_.on_demand) return request_.on_demand(*this);
    if (request_.compile.empty()) return {};
    DB_ASSIGN(selection_, request_.select ? request_.select(engine_)
                                          : Selection::Parse(engine_.graph, request_.compile));
    DB_ASSIGN(
        counts_,
        CompilePlan(engine_.graph, engine_.results, engine_.executor, plan_, selection_,
                    {request_.incremental, BytesNeeded(), request_.farm.publish, request_.links,
                     request_.recheck_percent > 0 ? &compiled_keys_ : nullptr}));
    report_.compiled += counts_.compiled;
    report_.copied += counts_.copied;
    report_.distributed += counts_.distributed;
    report_.pulled += counts_.pulled;
    report_.fetched += counts_.fetched;
    for (const auto& [name, runs] : counts_.counters) report_.counters[name] += runs;
    return {};
  }

  void Count() {
    std::set<int64_t> seen;
    size_t results = 0;
    for (const auto& [compiler, groups] : plan_.groups) {
      for (const int64_t group : groups) {
        const auto assets = static_cast<size_t>(engine_.graph.assets.groups().at(group).assets);
        results += assets;
        if (seen.insert(group).second) report_.assets += assets;
      }
    }
    report_.left_out = counts_.left_out;
    if (request_.compile.empty()) return;
    report_.stored = engine_.graph.assets.tallies().RawBySuffix(seen);
    report_.unused = engine_.graph.assets.tallies().RawBySuffix({0});
    report_.reused =
        results - std::min(results, report_.compiled + counts_.blocked + counts_.left_out);
  }

  void Replay() {
    soundness_.unsound_groups = counts_.incomplete;
    AssetDiagnostics stored(engine_.graph);
    for (const auto& [compiler, groups] : plan_.groups) {
      for (const CompiledRow& row : engine_.results.rows.NoisyRows(compiler)) {
        const Asset* asset =
            groups.contains(row.group) ? engine_.graph.assets.Find(row.key) : nullptr;
        if (asset == nullptr) continue;
        const bool reported =
            selection_.Contains(*asset) && Append(stored.Of(*asset, &row), asset, compiler);
        if (reported) ++report_.failed;
        if (reported || row.failed()) soundness_.unsound_groups.emplace(compiler, row.group);
      }
    }
    stored.MergeMissing(report_.diagnostics);
    for (const Violation& found : FindViolations(engine_.graph, engine_.results, plan_)) {
      const bool reported = selection_.Contains(*found.asset) &&
                            Append({found.diagnostic}, found.asset, found.compiler);
      if (reported || found.diagnostic.is_error())
        soundness_.unsound_groups.emplace(found.compiler, found.asset->PackedGroup());
    }
  }

  Engine& engine_;
  const BuildRequest& request_;
  Plan plan_;
  Selection selection_;
  CompileCounts counts_;
  std::unordered_set<Hash> compiled_keys_;
  Soundness soundness_;
  BuildReport report_;
  std::optional<PublishedIndexes> shared_;
};

}  // namespace

Result<BuildReport> Build(Engine& engine, const BuildRequest& request) {
  const std::jthread flusher = FlushInBackground(*engine.store);
  Result<BuildReport> report = BuildRun(engine, request).Run();
  DB_TRY(engine.store->Flush());
  engine.executor.timeline.End();
  return report;
}

}  // namespace databuild
