#include "databuild/build/compile_step.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <deque>

#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/build/cache_keys.h"
#include "databuild/build/demand.h"
#include "databuild/build/job_graph.h"
#include "databuild/build/publish_step.h"
#include "databuild/build/requirement_checks.h"
#include "databuild/build/shared_cache.h"

namespace databuild {
namespace {

class CompileStep {
 public:
  CompileStep(Workspace& workspace, const Plan& plan, const Selection& selection,
              const CompileOptions& options)
      : workspace_(workspace),
        plan_(plan),
        selection_(selection),
        options_(options),
        has_borrowed_((options.needs_bytes || options.will_publish) &&
                      LastLender(workspace.project)) {}

  Result<CompileCounts> Run() {
    for (const auto& [compiler, groups] : plan_.groups)
      Collect(workspace_.compiled.compilers().at(compiler), groups);
    DB_TRY(workspace_.branch->status());
    ObtainResults();
    if (Interrupted()) return InterruptedError();
    if (counts_.pulled > 0) DB_TRY(RememberLender(workspace_.project, workspace_.farm.settings()));
    FailParentsOfFailedParts();
    WriteRows();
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
  };

  // The first tier: only what changed since this compiler last built the group, and what failed.
  void Collect(const Compiler& compiler, const std::set<int64_t>& groups) {
    std::vector<AssetKey> keys;
    for (const int64_t group : groups) {
      const int64_t built =
          options_.incremental ? workspace_.compiled.BuiltThrough(compiler.id, group) : 0;
      if (built == workspace_.assets.groups().at(group).generation) continue;
      advanced_.emplace_back(compiler.id, group);
      const std::vector<AssetKey> changed = workspace_.assets.ChangedSince(group, built);
      keys.insert(keys.end(), changed.begin(), changed.end());
    }
    for (const CompiledRow& row : workspace_.compiled.NoisyRows(compiler.id)) {
      if (row.failed() && groups.contains(row.group)) keys.push_back(row.key);
    }
    if (has_borrowed_) {
      workspace_.compiled.ForEachRow(compiler.id, groups, [&](const CompiledRow& row) {
        if (LacksBytes(compiler.type, row.result)) keys.push_back(row.key);
      });
    }
    tbb::parallel_sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    for (const AssetKey key : keys) {
      if (const Asset* asset = workspace_.assets.Find(key)) Consider(compiler, *asset);
    }
  }

  // The second tier: the branch's own row, when the source hash is the same.
  void Consider(const Compiler& compiler, const Asset& asset) {
    Candidate& candidate = candidates_.emplace_back(Candidate{&compiler, &asset});
    CompiledRow& row = candidate.row;
    row = {asset.key, asset.PackedGroup(), asset.source_hash, asset.file.path, asset.base_name};
    std::optional<CompiledRow> old = workspace_.compiled.Find(compiler.id, asset.key);
    if (old) candidate.stored = Encode(*old);
    if (asset.IsBlocked()) {
      ++counts_.blocked;
      return;
    }
    const bool selected = selection_.Contains(asset);
    // A failure is kept only for an asset that is not selected, and stays marked for a retry.
    const bool keeps = old && old->source_hash == asset.source_hash &&
                       (!selected || (options_.incremental && old->result.ok()));
    if (keeps) {
      row.result = std::move(old->result);
      row.ran_builder = old->ran_builder;
      row.by_worker = old->by_worker;
      row.pulled = old->pulled;
      row.miss = std::move(old->miss);
      row.part_failed = old->part_failed && !selected;
    }
    if (!keeps || (has_borrowed_ && LacksBytes(compiler.type, row.result))) {
      tasks_.push_back({ResultKey(compiler.hash, asset.source_hash), &compiler, &asset, &row});
      candidate.left_out = !selected;
    }
  }

  // The third tier, and then the shared cache.
  void LookUp(const Task& task) {
    CompiledRow& row = *task.row;
    if (row.result.ok() || (!options_.incremental && selection_.Contains(*task.asset))) return;
    if (FindCached(*workspace_.store, task) || workspace_.shared == nullptr) return;
    if (std::optional<CompiledResult> result = workspace_.shared->FindResult(task.key)) {
      row.result = *std::move(result);
      row.pulled = true;
      ++counts_.pulled;
      CacheResult(*workspace_.store, task.key, row.result);
    } else {
      row.miss = workspace_.shared->ExplainMiss(task.key, *task.compiler, *task.asset);
    }
  }

  bool LacksBytes(TypeId type, const CompiledResult& result) const {
    return result.ok() && (options_.will_publish || Needs(type, result)) &&
           !workspace_.store->Has(result.digest);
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
    for (const BlobId& blob : MissingFromCaches(workspace_.farm, to_publish))
      needed.push_back(blob);
    const size_t distinct = std::set(needed.begin(), needed.end()).size();
    const std::vector<BlobId> lost = workspace_.farm.Fetch(std::move(needed), *workspace_.store);
    counts_.fetched = distinct - lost.size();
    for (const Task& task : tasks_) {
      if (!std::ranges::binary_search(lost, task.row->result.blob())) continue;
      task.row->result = {};
      task.row->pulled = false;
      task.row->miss = "the farm had listed its result, and could not give the bytes";
    }
  }

  // Tasks with equal keys share one result.
  void ObtainResults() {
    const auto order = [&](const Task& task) {
      return std::tuple(task.key, task.asset->file.is_pointer, task.asset->key);
    };
    tbb::parallel_sort(tasks_, [&](const Task& a, const Task& b) { return order(a) < order(b); });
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
        const std::string& counter = workspace_.BuilderOf(*task.asset).info().counter;
        if (!counter.empty()) ++counts_.counters[counter];
      }
    }
    counts_.compiled = misses.size();
    RunJobs(workspace_, misses, options_.distribute);
    for (const Task& task : misses) counts_.distributed += task.row->by_worker ? 1 : 0;
    for (const auto& [from, to] : copies) {
      to->result = from->result;
      to->ran_builder = true;
      to->by_worker = from->by_worker;
      counts_.blocked += from->result.ok() ? 0 : 1;
    }
  }

  void FailParentsOfFailedParts() {
    std::set<AssetKey> parents;
    for (const Candidate& part : candidates_) {
      if (part.asset->origin == Origin::kFile || part.row.result.ok() || part.left_out) continue;
      for (const Asset* parent : ParentsOf(workspace_, *part.asset)) parents.insert(parent->key);
    }
    if (parents.empty()) return;
    std::set<std::pair<int64_t, AssetKey>> marked;
    for (Candidate& candidate : candidates_) {
      if (!parents.contains(candidate.row.key)) continue;
      candidate.row.part_failed = true;
      marked.emplace(candidate.compiler->id, candidate.row.key);
    }
    // A parent that has not changed itself is not yet a candidate.
    for (const AssetKey key : parents) {
      const Asset& parent = *workspace_.assets.Find(key);
      for (const auto& [compiler, groups] : plan_.groups) {
        if (!groups.contains(parent.PackedGroup()) || marked.contains({compiler, key})) continue;
        if (std::optional<CompiledRow> row = workspace_.compiled.Find(compiler, key)) {
          candidates_.push_back(
              {&workspace_.compiled.compilers().at(compiler), &parent, *row, Encode(*row)});
          candidates_.back().row.part_failed = true;
        }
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
        if (!candidate.stored.empty()) workspace_.compiled.Erase(compiler, row.key);
        continue;
      }
      row.noisy = row.failed() || !row.result.diagnostics.empty() ||
                  !candidate.asset->analysis.problems.empty() ||
                  !candidate.asset->traits.problems.empty();
      const bool is_new = candidate.stored.empty();
      if (is_new || candidate.stored != Encode(row)) workspace_.compiled.Put(compiler, row, is_new);
      written.push_back({compiler, candidate.asset, &row});
    }
    UpdateRequirementChecks(workspace_, written);
    for (const auto& [compiler, group] : advanced_) {
      if (counts_.incomplete.contains({compiler, group})) continue;
      workspace_.compiled.SetBuiltThrough(compiler, group,
                                          workspace_.assets.groups().at(group).generation);
    }
  }

  Workspace& workspace_;
  const Plan& plan_;
  const Selection& selection_;
  const CompileOptions& options_;
  /// Bytes are needed, and some rows' may be on the farm alone.
  const bool has_borrowed_;
  /// A deque, as tasks point into it.
  std::deque<Candidate> candidates_;
  std::vector<Task> tasks_;
  std::vector<std::pair<int64_t, int64_t>> advanced_;
  CompileCounts counts_;
};

}  // namespace

Result<CompileCounts> CompilePlan(Workspace& workspace, const Plan& plan,
                                  const Selection& selection, const CompileOptions& options) {
  return CompileStep(workspace, plan, selection, options).Run();
}

}  // namespace databuild
