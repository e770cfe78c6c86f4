#include "databuild/compile/recheck.h"

#include <fmt/core.h>

#include <random>

#include "core/path.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/compile/compile_jobs.h"
#include "databuild/compile/first_difference.h"
#include "databuild/compile/requirement_checks.h"
#include "databuild/graph/branch_database.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/graph/source_hash.h"

namespace databuild {
namespace {

constexpr size_t kMostAtOnce = 50'000;

class Recheck {
 public:
  Recheck(Graph& graph, Results& results, Executor& executor, const Plan& plan)
      : graph_(graph), results_(results), executor_(executor), plan_(plan) {}

  Result<RecheckCounts> Run(const Selection& selection, const std::unordered_set<Hash>& fresh,
                            double percent) {
    std::mt19937_64 random(std::random_device{}());
    std::bernoulli_distribution chosen(percent / 100);
    std::unordered_set<Hash> seen = fresh;
    std::vector<std::pair<const Compiler*, AssetKey>> sample;
    ForEachResult([&](const Compiler& compiler, const CompiledRow& row, const Hash& key) {
      // Another processor's result may rightly differ.
      const bool comparable = graph_.builders.Find(compiler.type)->info().portable ||
                              (row.ran_builder && !row.by_worker);
      if (comparable && chosen(random) && seen.insert(key).second)
        sample.emplace_back(&compiler, row.key);
    });
    for (const auto& [compiler, key] : sample) {
      const Asset* asset = graph_.assets.Find(key);
      if (asset == nullptr || !selection.Contains(*asset) || asset->file.is_pointer) continue;
      tasks_.push_back({ResultKey(compiler->hash, SourceHashFor(*asset, compiler->target)),
                        compiler, asset, &rows_.emplace_back()});
      if (tasks_.size() == kMostAtOnce) DB_TRY(RunWave());
    }
    DB_TRY(RunWave());
    if (!corrected_.empty()) DB_TRY(Correct());
    return std::move(counts_);
  }

 private:
  template <typename Visit>
  void ForEachResult(const Visit& visit) {
    for (const auto& [id, groups] : plan_.groups) {
      const Compiler& compiler = results_.rows.compilers().at(id);
      results_.rows.ForEachRow(id, groups, [&](const CompiledRow& row) {
        if (row.result.ok()) visit(compiler, row, ResultKey(compiler.hash, row.source_hash));
      });
    }
  }

  Status RunWave() {
    RunJobs(graph_, executor_, tasks_, "Auditing");
    if (Interrupted()) return InterruptedError();
    for (const Task& task : tasks_) {
      const CompiledRow old =
          results_.rows.Find(task.compiler->id, task.asset->key).value_or(CompiledRow{});
      const CompiledResult& made = task.row->result;
      if (!made.ok()) {
        const std::string why =
            made.diagnostics.empty() ? "" : made.diagnostics.back().diagnostic.cause;
        counts_.diagnostics.push_back(
            Warning(codes::kNotAudited, "it has a result, and could not be compiled again: " + why,
                    "build it with --no-incremental")
                .In(old.path));
        continue;
      }
      ++counts_.audited;
      if (Encode(old.result.digest, old.result.references) != Encode(made.digest, made.references))
        DB_TRY(Quarantine(task, old));
    }
    tasks_.clear();
    rows_.clear();
    return {};
  }

  Status Quarantine(const Task& task, const CompiledRow& old) {
    const CompiledResult& made = corrected_[task.key] = task.row->result;
    results_.cache.Fetch({old.result.blob()});
    const Result<Bytes> before = results_.cache.store.Get(old.result.digest);
    DB_ASSIGN(const Bytes after, results_.cache.store.Get(made.digest));
    const std::string kept = graph_.project.state().Quarantine() + "/" + old.result.digest.Hex();
    if (before.ok()) DB_TRY(WriteFile(kept, *before));
    counts_.diagnostics.push_back(
        Error(
            codes::kAuditMismatch,
            fmt::format(
                "the {} result from {} differs from a new one, first at {}; the old one is now {}",
                graph_.BuilderOf(*task.asset).info().type,
                old.pulled ? "the shared cache" : "the cache",
                before.ok() ? FirstDifference(graph_.schema, task.compiler->type, *before, after)
                            : "its digest",
                before.ok() ? RelativeName(graph_.project.root.substr(1), kept.substr(1)) : "gone"),
            "run `databuild compare` for the cause, and raise the builder's version")
            .In(old.path));
    return {};
  }

  // Every row with such a key, here and, through the store's identity, on other branches.
  Status Correct() {
    std::deque<std::pair<int64_t, CompiledRow>> rows;
    ForEachResult([&](const Compiler& compiler, const CompiledRow& row, const Hash& key) {
      if (!corrected_.contains(key)) return;
      CompiledRow& fixed = rows.emplace_back(compiler.id, row).second;
      fixed.result = corrected_[key];
      fixed.noisy |= !fixed.result.diagnostics.empty();
      fixed.pulled = false;
    });
    std::vector<WrittenRow> written;
    for (const auto& [compiler, row] : rows) {
      results_.rows.Put(compiler, row);
      written.push_back({compiler, graph_.assets.Find(row.key), &row});
    }
    UpdateRequirementChecks(graph_, results_, written);
    // With its references even when it has none, to replace those that are stored.
    for (const auto& [key, result] : corrected_)
      results_.cache.store.AddResult(key, {Encode(result), Encode(result.references)});
    return results_.cache.store.ChangeIdentity();
  }

  Graph& graph_;
  Results& results_;
  Executor& executor_;
  const Plan& plan_;
  std::vector<Task> tasks_;
  std::deque<CompiledRow> rows_;
  std::map<Hash, CompiledResult> corrected_;
  RecheckCounts counts_;
};

}  // namespace

Result<RecheckCounts> RecheckResults(Graph& graph, Results& results, Executor& executor,
                                     const Plan& plan, const Selection& selection,
                                     const std::unordered_set<Hash>& fresh, double percent) {
  return Recheck(graph, results, executor, plan).Run(selection, fresh, percent);
}

}  // namespace databuild
