#include "databuild/serve/live/compile_queue.h"

#include <tbb/task_arena.h>

#include <algorithm>

#include "databuild/graph/job_costs.h"

namespace databuild::serve {
namespace {

constexpr uint64_t kBatchMicroseconds = 100'000;
constexpr uint64_t kLookUpMicroseconds = 50;

}  // namespace

void CompileQueue::AddChanged(Engine& engine, const Plan& plan, int64_t since) {
  AssetTable& assets = engine.graph.assets;
  for (const auto& [compiler, groups] : plan.groups) {
    for (const int64_t group : groups) {
      const int64_t now = assets.groups().at(group).generation;
      const int64_t covered =
          std::max({since, std::exchange(added_through_[{compiler, group}], now),
                    engine.results.rows.BuiltThrough(compiler, group)});
      if (covered < now)
        std::ranges::copy(assets.ChangedSince(group, covered), std::back_inserter(keys_));
    }
  }
}

void CompileQueue::AddFailed(Engine& engine, const Plan& plan) {
  for (const auto& [compiler, groups] : plan.groups) {
    for (const CompiledRow& row : engine.results.rows.NoisyRows(compiler)) {
      if (row.failed() && groups.contains(row.group)) keys_.push_back(row.key);
    }
  }
}

Status CompileQueue::CompileBatch(Graph& graph, const Configuration& configuration,
                                  const std::function<Status(const Selection&)>& compile) {
  const auto cores = static_cast<uint64_t>(tbb::this_task_arena::max_concurrency());
  Selection batch;
  size_t left = keys_.size();
  for (uint64_t work = 0; left > 0 && work < cores * kBatchMicroseconds;) {
    const Asset* asset = graph.assets.Find(keys_[--left]);
    if (asset == nullptr) continue;
    batch.AddAsset(graph, *asset);
    const Settings options =
        graph.BuilderOf(*asset).Options(configuration.target, configuration.environment);
    // A long job fills one core, and no more.
    work += std::clamp(CompileCost(graph, *asset, options).microseconds, kLookUpMicroseconds,
                       kBatchMicroseconds);
  }
  DB_TRY(compile(batch));
  done_ = left > 0 ? done_ + keys_.size() - left : 0;
  keys_.resize(left);
  return {};
}

}  // namespace databuild::serve
