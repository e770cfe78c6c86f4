#include "databuild/compile/compile_step.h"

#include <fmt/core.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <deque>

#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/compile/compile_jobs.h"
#include "databuild/compile/requirement_checks.h"
#include "databuild/compile/shared_results.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/graph/membership.h"
#include "databuild/graph/source_hash.h"
#include "remote/farm.h"

namespace databuild {
namespace {

// Assets and results are held in memory a wave at a time. Each wave is a range of ids, and so has
// its share of every type.
constexpr uint64_t kLargestWave = 150'000;
constexpr uint64_t kWaveShare = 8192;

class CompileStep {
 public:
  CompileStep(Graph& graph, Results& results, Executor& executor, const Plan& plan,
              const Selection& selection, const CompileOptions& options)
      : graph_(graph),
        results_(results),
        executor_(executor),
        plan_(plan),
        selection_(selection),
        options_(options),
        has_borrowed_((options.needs_bytes || options.will_publish) && LastLender(graph.project)) {}

  Result<CompileCounts> Run() {
    executor_.timeline.Begin("look up");
    for (const auto& [compiler, groups] : plan_.groups)
      Collect(results_.rows.compilers().at(compiler), groups);
    tbb::parallel_sort(due_);
    due_.erase(std::unique(due_.begin(), due_.end()), due_.end());
    const size_t most = std::min<uint64_t>(kLargestWave, graph_.project.memory_budget / kWaveShare);
    const size_t waves = (due_.size() + most - 1) / most;
    for (size_t wave = 0; wave < waves; ++wave) {
      // Whoever compiles without linking may be holding assets.
      if (waves > 1 && options_.will_link) graph_.assets.Unload();
      DB_TRY(
          RunWave(due_.size() * wave / waves, due_.size() * (wave + 1) / waves,
                  waves == 1 ? "Compiling" : fmt::format("Compiling ({} of {})", wave + 1, waves)));
    }
    if (counts_.pulled > 0) DB_TRY(RememberLender(graph_.project, results_.cache.farm.settings()));
    FailParentsOfFailedParts();
    for (const auto& [compiler, group] : advanced_) {
      if (counts_.incomplete.contains({compiler, group})) continue;
      results_.rows.SetBuiltThrough(compiler, group, graph_.assets.groups().at(group).generation);
    }
    return counts_;
  }

 private:
  struct Candidate {
    const Compiler* compiler;
    const Asset* asset;
    CompiledRow row;
    /// The row as it is stored, or empty, so that an equal one is not written again.
    Bytes stored;
    bool left_out = false;
    /// The stored row had today's source hash.
    bool was_current = false;
  };

  // The first tier: only what changed since this compiler last built the group, and what failed.
  void Collect(const Compiler& compiler, const std::set<int64_t>& groups) {
    if (!options_.will_link && selection_.IsListed()) return CollectSelected(compiler, groups);
    std::vector<AssetKey> keys;
    for (const int64_t group : groups) {
      const int64_t built =
          options_.incremental ? results_.rows.BuiltThrough(compiler.id, group) : 0;
      if (built == graph_.assets.groups().at(group).generation) continue;
      advanced_.emplace_back(compiler.id, group);
      const std::vector<AssetKey> changed = graph_.assets.ChangedSince(group, built);
      keys.insert(keys.end(), changed.begin(), changed.end());
    }
    for (const CompiledRow& row : results_.rows.NoisyRows(compiler.id)) {
      if (row.failed() && groups.contains(row.group)) keys.push_back(row.key);
    }
    if (has_borrowed_) {
      results_.rows.ForEachRow(compiler.id, groups, [&](const CompiledRow& row) {
        if (LacksBytes(compiler.type, row.result)) keys.push_back(row.key);
      });
    }
    for (const AssetKey key : keys) due_.emplace_back(key, compiler.id);
    if (!keys.empty() && results_.rows.HasRows(compiler.id)) with_rows_.insert(compiler.id);
  }

  // Costs nothing for the rest, whose groups stay behind.
  void CollectSelected(const Compiler& compiler, const std::set<int64_t>& groups) {
    with_rows_.insert(compiler.id);
    for (const uint32_t id : selection_.ids()) {
      for (const Asset* asset : graph_.assets.FamilyOf(id)) {
        if (groups.contains(asset->PackedGroup())) due_.emplace_back(asset->key, compiler.id);
      }
    }
  }

  Status RunWave(size_t first, size_t end, const std::string& verb) {
    executor_.timeline.Begin("look up");
    for (size_t i = first; i < end; ++i) {
      const auto [key, compiler] = due_[i];
      if (const Asset* asset = graph_.assets.Find(key))
        Consider(results_.rows.compilers().at(compiler), *asset);
    }
    DB_TRY(results_.database.status());
    ObtainResults(verb);
    if (Interrupted()) return InterruptedError();
    executor_.timeline.Begin("record");
    if (end == due_.size()) {
      results_.cache.WhileStoreFlushes([&] { WriteRows(); });
    } else {
      WriteRows();
    }
    tasks_.clear();
    candidates_.clear();
    return {};
  }

  // The second tier: the branch's own row, when the source hash is the same.
  void Consider(const Compiler& compiler, const Asset& asset) {
    Candidate& candidate = candidates_.emplace_back(Candidate{&compiler, &asset});
    CompiledRow& row = candidate.row;
    row = {asset.key, asset.PackedGroup(), SourceHashFor(asset, compiler.target), asset.file.path,
           asset.base_name};
    std::optional<CompiledRow> old = with_rows_.contains(compiler.id)
                                         ? results_.rows.Find(compiler.id, asset.key)
                                         : std::nullopt;
    if (old) candidate.stored = Encode(*old);
    if (asset.IsBlocked()) {
      ++counts_.blocked;
      return;
    }
    const bool selected = selection_.Contains(asset);
    // A failure is kept only for an asset that is not selected, and stays marked for a retry.
    candidate.was_current = old && old->source_hash == row.source_hash;
    const bool keeps =
        candidate.was_current && (!selected || (options_.incremental && old->result.ok()));
    if (keeps) {
      row.result = std::move(old->result);
      row.ran_builder = old->ran_builder;
      row.by_worker = old->by_worker;
      row.pulled = old->pulled;
      row.miss = std::move(old->miss);
      row.part_failed = old->part_failed && !selected;
    }
    if (!keeps || (has_borrowed_ && LacksBytes(compiler.type, row.result))) {
      tasks_.push_back({ResultKey(compiler.hash, row.source_hash), &compiler, &asset, &row});
      candidate.left_out = !selected;
    }
  }

  // The third tier, and then the shared cache.
  void LookUp(const Task& task) {
    CompiledRow& row = *task.row;
    if (row.result.ok() || (!options_.incremental && selection_.Contains(*task.asset))) return;
    if (FindCached(results_.cache.store, task) || results_.cache.published == nullptr) return;
    const std::optional<Bytes> published = results_.cache.FindPublished(task.key);
    if (auto result = published ? DecodeSharedResult(*published) : std::nullopt) {
      row.result = *std::move(result);
      row.pulled = true;
      ++counts_.pulled;
      CacheResult(results_.cache.store, task.key, row.result);
    } else {
      row.miss = ExplainMiss(graph_, task.key, *task.compiler, *task.asset);
    }
  }

  bool LacksBytes(TypeId type, const CompiledResult& result) const {
    return result.ok() && (options_.will_publish || Needs(type, result)) &&
           !results_.cache.store.Has(result.digest);
  }

  bool Needs(TypeId type, const CompiledResult& result) const {
    return options_.needs_bytes && options_.needs_bytes(type, result.digest);
  }

  // A result whose bytes are needed, and cannot be had, is a miss after all.
  void FetchBytes() {
    std::vector<BlobId> needed;
    std::vector<BlobId> to_publish;
    for (const Task& task : tasks_) {
      const CompiledResult& result = task.row->result;
      if (!LacksBytes(task.compiler->type, result)) continue;
      (Needs(task.compiler->type, result) ? needed : to_publish).push_back(result.blob());
    }
    for (const BlobId& blob : results_.cache.farm.FindMissing(to_publish)) needed.push_back(blob);
    const size_t distinct = std::set(needed.begin(), needed.end()).size();
    const std::vector<BlobId> lost = results_.cache.Fetch(std::move(needed));
    counts_.fetched += distinct - lost.size();
    for (const Task& task : tasks_) {
      if (!std::ranges::binary_search(lost, task.row->result.blob())) continue;
      task.row->result = {};
      task.row->pulled = false;
      task.row->miss = "the farm had listed its result, and could not give the bytes";
    }
  }

  // Tasks with equal keys share one result.
  void ObtainResults(const std::string& verb) {
    tbb::parallel_sort(tasks_, [](const Task& a, const Task& b) {
      if (a.key != b.key) return a.key < b.key;
      return std::pair(a.asset->file.is_pointer, a.asset->key) <
             std::pair(b.asset->file.is_pointer, b.asset->key);
    });
    for (const Task& task : tasks_) {
      if (Interrupted()) return;
      LookUp(task);
    }
    if (has_borrowed_ || counts_.pulled > 0) FetchBytes();
    std::vector<Task> misses;
    std::vector<std::pair<const CompiledRow*, CompiledRow*>> copies;
    for (const Task& task : tasks_) {
      if (task.row->result.ok()) continue;
      if (!misses.empty() && misses.back().key == task.key) {
        copies.emplace_back(misses.back().row, task.row);
      } else if (selection_.Contains(*task.asset)) {
        misses.push_back(task);
        const BuilderInfo& info = graph_.BuilderOf(*task.asset).info();
        if (!info.counter.empty()) ++counts_.counters[info.counter];
        counts_.copied += info.copies ? 1 : 0;
      }
    }
    counts_.compiled += misses.size();
    RunJobs(graph_, executor_, misses, verb);
    for (const Task& task : misses) {
      counts_.distributed += task.row->by_worker ? 1 : 0;
      if (options_.compiled_keys != nullptr) options_.compiled_keys->insert(task.key);
    }
    for (const auto& [from, to] : copies) {
      to->result = from->result;
      to->ran_builder = true;
      to->by_worker = from->by_worker;
      counts_.blocked += from->result.ok() ? 0 : 1;
    }
  }

  void FailParentsOfFailedParts() {
    std::set<const Asset*> parents;
    for (const AssetKey key : failed_parts_) {
      const Asset* part = graph_.assets.Find(key);
      if (part == nullptr) continue;
      for (const Asset* parent : ParentsOf(graph_, *part)) parents.insert(parent);
    }
    for (const Asset* parent : parents) {
      for (const auto& [compiler, groups] : plan_.groups) {
        if (!groups.contains(parent->PackedGroup())) continue;
        std::optional<CompiledRow> row = results_.rows.Find(compiler, parent->key);
        if (!row || row->part_failed) continue;
        row->part_failed = row->noisy = true;
        results_.rows.Put(compiler, *row);
      }
    }
  }

  void WriteRows() {
    std::vector<WrittenRow> written;
    written.reserve(candidates_.size());
    for (Candidate& candidate : candidates_) {
      CompiledRow& row = candidate.row;
      const int64_t compiler = candidate.compiler->id;
      if (candidate.left_out && !row.result.ok()) {
        ++counts_.left_out;
        counts_.incomplete.emplace(compiler, row.group);
        if (!candidate.stored.empty()) results_.rows.Erase(compiler, row.key);
        // The farm has lost its bytes. The asset has not changed, so no later build would look.
        if (candidate.was_current) results_.rows.SetBuiltThrough(compiler, row.group, 0);
        continue;
      }
      if (candidate.asset->IsPart() && !row.result.ok()) failed_parts_.push_back(row.key);
      row.noisy = row.failed() || !row.result.diagnostics.empty() ||
                  !candidate.asset->analysis.problems.empty() ||
                  !candidate.asset->traits->problems.empty();
      const bool is_new = candidate.stored.empty();
      if (is_new || candidate.stored != Encode(row)) results_.rows.Put(compiler, row, is_new);
      written.push_back({compiler, candidate.asset, &row});
    }
    UpdateRequirementChecks(graph_, results_, written);
  }

  Graph& graph_;
  Results& results_;
  Executor& executor_;
  const Plan& plan_;
  const Selection& selection_;
  const CompileOptions& options_;
  /// Bytes are needed, and some rows' may be on the farm alone.
  const bool has_borrowed_;
  /// A deque, as tasks point into it.
  std::deque<Candidate> candidates_;
  std::vector<Task> tasks_;
  std::vector<AssetKey> failed_parts_;
  /// The results to look at, as assets and compilers, and the compilers that had any rows before.
  std::vector<std::pair<AssetKey, int64_t>> due_;
  std::set<int64_t> with_rows_;
  std::vector<std::pair<int64_t, int64_t>> advanced_;
  CompileCounts counts_;
};

}  // namespace

Result<CompileCounts> CompilePlan(Graph& graph, Results& results, Executor& executor,
                                  const Plan& plan, const Selection& selection,
                                  const CompileOptions& options) {
  return CompileStep(graph, results, executor, plan, selection, options).Run();
}

}  // namespace databuild
