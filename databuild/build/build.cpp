#include "databuild/build/build.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "databuild/build/asset_diagnostics.h"
#include "databuild/build/audit.h"
#include "databuild/build/compile_step.h"
#include "databuild/build/graph_update.h"
#include "databuild/build/link_step.h"
#include "databuild/build/requirement_checks.h"
#include "databuild/build/shared_cache.h"
#include "databuild/build/source_matcher.h"
#include "databuild/source/git_branch.h"

namespace databuild {
namespace {

// How often a build starts again because a file was saved while it ran.
constexpr int kMaxPasses = 3;

// Keeps finished work durable even while every thread is busy with a long job.
std::jthread FlushInBackground(BranchlessStore& store) {
  return std::jthread([&store](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, std::chrono::milliseconds(100),
                           [&] { return stop.stop_requested(); })) {
      store.FlushIfDue();
    }
  });
}

class BuildRun {
 public:
  BuildRun(Workspace& workspace, const BuildRequest& request)
      : workspace_(workspace), request_(request) {}

  BuildRun(const BuildRun&) = delete;
  BuildRun& operator=(const BuildRun&) = delete;
  ~BuildRun() { workspace_.shared = nullptr; }

  Result<BuildReport> Run() {
    for (const Builder* builder : workspace_.builders.All()) {
      if (!builder->info().counter.empty()) report_.counters[builder->info().counter] = 0;
    }
    DB_ASSIGN(const std::string branch, BranchToPublish());
    if (request_.farm.pull)
      workspace_.shared =
          &shared_.emplace(workspace_, PublishedBranch(workspace_, request_.farm.branch));
    for (int pass = 1; pass <= kMaxPasses; ++pass) {
      DB_TRY(Pass());
      const std::vector<std::string> changed = workspace_.reader.TakeChanged();
      if (changed.empty()) break;
      for (const std::string& path : changed) workspace_.origin->Distrust(workspace_.sources, path);
    }
    Append(workspace_.project.problems);
    Append(workspace_.classifier.Problems());
    Append(CheckPackagePatterns(workspace_));
    soundness_.project = !HasErrors(report_.diagnostics);
    Count();
    if (!request_.compile.empty() && request_.audit_percent > 0) {
      DB_ASSIGN(AuditCounts audit, AuditResults(workspace_, plan_, selection_, compiled_keys_,
                                                request_.audit_percent));
      report_.audited = audit.audited;
      if (Append(std::move(audit.diagnostics))) soundness_.project = false;
    }
    if (!request_.compile.empty()) {
      workspace_.timeline.Begin("link");
      Replay();
      const DiagnosticSink sink = [this](std::vector<Diagnostic> found) {
        return Append(std::move(found));
      };
      DB_TRY(request_.links ? LinkAndPublish(workspace_, request_, plan_, soundness_, sink, report_)
                            : workspace_.Commit());
    }
    if (shared_ && request_.compile.empty()) shared_->Wait();
    if (request_.farm.publish) DB_TRY(Publish(branch));
    // Not through Append: the farm's and the cache's troubles are no fault of the content, even
    // under --strict.
    for (const Diagnostic& warning : workspace_.farm.Warnings())
      report_.diagnostics.push_back(warning);
    for (Diagnostic& warning : std::exchange(workspace_.warnings, {}))
      report_.diagnostics.push_back(std::move(warning));
    report_.downloaded = workspace_.origin->Downloaded();
    report_.traffic = workspace_.farm.traffic();
    TidyDiagnostics(report_.diagnostics);
    return std::move(report_);
  }

 private:
  // Returns whether any is an error.
  bool Append(std::vector<Diagnostic> diagnostics, const Asset* about = nullptr) {
    for (Diagnostic& diagnostic : diagnostics) {
      if (diagnostic.owner.empty() && about != nullptr)
        diagnostic.owner = workspace_.OwnerOf(*about);
      if (diagnostic.owner.empty()) diagnostic.owner = workspace_.project.owner;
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
    if (workspace_.project.budgets.empty() && ship.way != WayOut::kLooseFiles)
      return request_.needs_bytes;
    return [&asked = request_.needs_bytes](TypeId type, const Digest& digest) {
      return type == kPackageType || (asked && asked(type, digest));
    };
  }

  Result<std::string> BranchToPublish() const {
    const FarmRequest& farm = request_.farm;
    if (!farm.publish) return std::string();
    if (!farm.branch.empty() || workspace_.branch_name != kDetachedHead)
      return PublishedBranch(workspace_, farm.branch);
    // A release is often built from a tag. No branch falls back on this name.
    if (!farm.reservation.empty()) return std::string(kDetachedHead);
    return Error("usage", "git has no branch checked out, so these results are no branch's",
                 "name the branch with --remote-branch");
  }

  Status Publish(const std::string& branch) {
    workspace_.timeline.Begin("publish");
    std::string reservation = request_.farm.reservation;
    if (!reservation.empty() && (HasErrors(report_.diagnostics) || report_.left_out > 0)) {
      reservation.clear();
      Append({Error("publish-failed", "the build was not reserved, as it is not whole and sound",
                    "correct its errors, and compile all")});
    }
    DB_ASSIGN(report_.published, PublishResults(workspace_, plan_, branch, reservation));
    report_.published.branch = branch;
    report_.published.reservation = reservation;
    Append(report_.published.diagnostics);
    return {};
  }

  Status Pass() {
    report_.diagnostics.clear();
    DB_ASSIGN(std::vector<Diagnostic> pulled, UpdateGraph(workspace_));
    Append(std::move(pulled));
    plan_ = MakePlan(workspace_, request_.configurations);
    if (request_.compile.empty()) return {};
    DB_ASSIGN(selection_, request_.select ? request_.select(workspace_)
                                          : Selection::Parse(workspace_, request_.compile));
    DB_ASSIGN(counts_, CompilePlan(workspace_, plan_, selection_,
                                   {request_.incremental, request_.farm.distribute, BytesNeeded(),
                                    request_.farm.publish, request_.links,
                                    request_.audit_percent > 0 ? &compiled_keys_ : nullptr}));
    report_.compiled += counts_.compiled;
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
        const auto assets = static_cast<size_t>(workspace_.assets.groups().at(group).assets);
        results += assets;
        if (seen.insert(group).second) report_.assets += assets;
      }
    }
    report_.left_out = counts_.left_out;
    if (request_.compile.empty()) return;
    report_.reused =
        results - std::min(results, report_.compiled + counts_.blocked + counts_.left_out);
  }

  void Replay() {
    soundness_.unsound_groups = counts_.incomplete;
    AssetDiagnostics stored(workspace_);
    for (const auto& [compiler, groups] : plan_.groups) {
      for (const CompiledRow& row : workspace_.compiled.NoisyRows(compiler)) {
        const Asset* asset = groups.contains(row.group) ? workspace_.assets.Find(row.key) : nullptr;
        if (asset == nullptr) continue;
        const bool reported = selection_.Contains(*asset) && Append(stored.Of(*asset, &row), asset);
        if (reported) ++report_.failed;
        if (reported || row.failed()) soundness_.unsound_groups.emplace(compiler, row.group);
      }
    }
    for (const Violation& found : FindViolations(workspace_, plan_)) {
      const bool reported =
          selection_.Contains(*found.asset) && Append({found.diagnostic}, found.asset);
      if (reported || found.diagnostic.is_error())
        soundness_.unsound_groups.emplace(found.compiler, found.asset->PackedGroup());
    }
  }

  Workspace& workspace_;
  const BuildRequest& request_;
  Plan plan_;
  Selection selection_;
  CompileCounts counts_;
  std::unordered_set<Hash> compiled_keys_;
  Soundness soundness_;
  BuildReport report_;
  std::optional<SharedCache> shared_;
};

}  // namespace

Result<BuildReport> Build(Workspace& workspace, const BuildRequest& request) {
  const std::jthread flusher = FlushInBackground(*workspace.store);
  Result<BuildReport> report = BuildRun(workspace, request).Run();
  DB_TRY(workspace.store->Flush());
  workspace.timeline.End();
  return report;
}

}  // namespace databuild
