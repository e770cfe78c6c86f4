#include "databuild/serve/live/follower.h"

#include "core/platform/folder.h"
#include "databuild/graph/source_hash.h"

namespace databuild::serve {
namespace {

constexpr std::chrono::milliseconds kSlice(300);

// What no slice has covered, such as a save made since the last. Selecting all would compile each
// failed asset again, after every save.
Selection Outdated(Engine& engine, const LiveSet& live) {
  const Configuration& configuration = live.configuration();
  const Plan plan = MakePlan(engine.graph, engine.results, {configuration});
  CompiledTable& rows = engine.results.rows;
  Selection selection;
  for (const auto& [compiler, groups] : plan.groups) {
    const std::string& target = rows.compilers().at(compiler).target;
    for (const int64_t group : groups) {
      for (const AssetKey key :
           engine.graph.assets.ChangedSince(group, rows.BuiltThrough(compiler, group))) {
        const Asset* asset = engine.graph.assets.Find(key);
        const std::optional<CompiledRow> row = rows.Find(compiler, key);
        if (asset != nullptr && (!row || row->source_hash != SourceHashFor(*asset, target)))
          selection.AddAsset(engine.graph, *asset);
      }
    }
  }
  return selection;
}

std::vector<Diagnostic> Without(std::vector<Diagnostic> all, const std::vector<Diagnostic>& some) {
  const std::set<Diagnostic> unwanted(some.begin(), some.end());
  std::erase_if(all, [&](const Diagnostic& found) { return unwanted.contains(found); });
  return all;
}

}  // namespace

void Follower::Notice(Engine& engine, const LiveProject& project, bool project_changed) {
  now_ = engine.graph.assets.next_generation() - 1;
  const bool had_manifest = std::exchange(has_manifest_, IsFile(project.ManifestFile()));
  const Bytes database = DatabaseIdentity(engine);
  const bool other_database = std::exchange(database_, database) != database;
  if (other_database) first_ = now_;
  if (other_database || project_changed || had_manifest != has_manifest_) Restart();
}

void Follower::Restart() {
  queue_ = {};
  linked_.reset();
  read_at_.reset();
}

void Follower::WantEverything() {
  wants_everything_ = retries_ = true;
  Restart();
}

void Follower::Distrust() {
  wants_everything_ = false;
  Restart();
}

Status Follower::CompileSlice(Engine& engine, LiveSet& live,
                              const std::function<bool()>& must_yield) {
  const auto end = std::chrono::steady_clock::now() + kSlice;
  while (is_compiling()) {
    DB_TRY(queue_.CompileBatch(engine.graph, live.configuration(),
                               [&](const Selection& batch) { return live.Compile(batch); }));
    if (std::chrono::steady_clock::now() >= end || must_yield()) break;
  }
  return {};
}

Result<std::vector<Diagnostic>> Follower::Link(Engine& engine, LiveSet& live) {
  const int64_t generation = now_;
  DB_ASSIGN(BuildReport report,
            Build(engine, {.compile = {"all"},
                           .select = [&](Engine&) { return Outdated(engine, live); },
                           .configurations = {live.configuration()},
                           .draft = !wants_everything_}));
  withheld_ = !report.withheld.empty();
  has_manifest_ = has_manifest_ || !withheld_;
  wants_everything_ = false;
  // The farm may have lost bytes that the link needs. The next one then selects their assets.
  if (report.left_out == 0) linked_ = generation;
  return std::move(report.diagnostics);
}

Result<bool> Follower::Step(Engine& engine, LiveSet& live, const std::vector<Diagnostic>& of_round,
                            bool pulls, const std::function<bool()>& must_yield) {
  if (std::exchange(retries_, false)) queue_.AddFailed(engine, live.plan());
  queue_.AddChanged(engine, live.plan(), builds_all() ? 0 : first_);
  const auto counts = [&] { return std::tuple(now_, live.compiled(), live.size()); };
  if (is_compiling() || read_at_ != counts()) {
    const auto work = [&](BuildPass& pass) -> Status {
      DB_TRY(live.Refresh(engine, pass, false));
      DB_TRY(CompileSlice(engine, live, must_yield));
      pass.ReportAll();
      return {};
    };
    // A lone save is in nobody's cache, and should not wait for the farm.
    DB_ASSIGN(BuildReport report, Build(engine, {.on_demand = work,
                                                 .configurations = {live.configuration()},
                                                 .farm = {.pull = pulls && queue_.size() > 1}}));
    of_assets_ = Without(std::move(report.diagnostics), of_round);
    read_at_ = counts();
  } else if (state() == WholeState::kBehind) {
    DB_ASSIGN(std::vector<Diagnostic> found, Link(engine, live));
    of_link_ = Without(std::move(found), of_round);
  }
  return is_compiling() || state() == WholeState::kBehind;
}

WholeState Follower::state() const {
  if (builds_all() && linked_ != now_) return WholeState::kBehind;
  if (withheld_) return WholeState::kWithheld;
  return has_manifest_ ? WholeState::kCurrent : WholeState::kNeverBuilt;
}

LiveState::Progress Follower::progress() const {
  if (!is_compiling()) return {wants_everything_ ? "Building everything" : ""};
  return {wants_everything_ ? "Building everything" : "Catching up", queue_.done(),
          queue_.done() + queue_.size()};
}

std::vector<Diagnostic> Follower::Diagnostics() const {
  std::vector<Diagnostic> all = of_assets_;
  if (builds_all() || linked_ == now_) all.insert(all.end(), of_link_.begin(), of_link_.end());
  return all;
}

}  // namespace databuild::serve
