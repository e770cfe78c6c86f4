#include "databuild/build/job_graph.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <condition_variable>

#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/build/job_inputs.h"

namespace databuild {
namespace {

// Smaller copies go through memory, and so into a pack.
constexpr uint64_t kStreamedSize = uint64_t{1} << 20;

struct CostedTask {
  const Task* task = nullptr;
  Cost cost;
};

// Admits jobs while they fit. One that would not fit even alone runs alone.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t bytes) : limit_(bytes) {}

  void Acquire(uint64_t bytes) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return used_ == 0 || used_ + bytes <= limit_; });
    used_ += bytes;
  }
  void Release(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    used_ -= bytes;
    freed_.notify_all();
  }

 private:
  const uint64_t limit_;
  std::mutex mutex_;
  std::condition_variable freed_;
  uint64_t used_ = 0;  // Guarded by mutex_.
};

Cost Estimate(Workspace& workspace, const Task& task) {
  const Asset& asset = *task.asset;
  const Builder& builder = workspace.BuilderOf(asset);
  uint64_t size = 0;
  for (size_t file = 0; file < asset.tree_size(); ++file) size += asset.FileAt(file).size;
  // Only the costly, isolated builders are worth a read.
  const bool peek = builder.info().isolated && asset.origin == Origin::kFile;
  Cost cost = builder.Estimate(peek ? workspace.reader.Head(asset.file) : Bytes(), size,
                               task.compiler->options);
  cost.memory_bytes = std::min(cost.memory_bytes, workspace.project.memory_budget);
  cost.microseconds = std::min<uint64_t>(cost.microseconds, uint64_t{1} << 36);
  return cost;
}

Result<CompiledResult> Compile(Workspace& workspace, const Task& task, uint32_t threads) {
  const Asset& asset = *task.asset;
  const Builder& builder = workspace.BuilderOf(asset);
  if (builder.info().copies && asset.origin == Origin::kFile && asset.file.size >= kStreamedSize) {
    DB_TRY(workspace.store->PutStream(asset.file.digest, [&](const ByteSink& sink) {
      return workspace.reader.Stream(asset.file, sink);
    }));
    return CompiledResult{asset.file.digest, asset.file.size};
  }
  DB_ASSIGN(Job job, MakeCompileJob(workspace, asset, task.compiler->options));
  job.threads = threads;
  DB_ASSIGN(CompileOutput output, workspace.runner.Compile(builder, job));
  CompiledResult result{.diagnostics = std::move(output.diagnostics)};
  if (std::ranges::any_of(result.diagnostics, &Diagnostic::is_error, &JobDiagnostic::diagnostic))
    return result;
  DB_ASSIGN(result.digest, workspace.store->Put(output.bytes));
  result.size = output.bytes.size();
  result.facts = std::move(output.facts);
  result.secrets = std::move(output.secrets);
  result.references = std::move(output.references);
  workspace.store->AddResult(
      task.key, {Encode(result), result.references.empty() ? "" : Encode(result.references)});
  return result;
}

}  // namespace

bool FindCached(BranchlessStore& store, const Task& task) {
  const std::optional<StoredResult> stored = store.FindResult(task.key);
  CompiledResult result;
  if (!stored || !WireReader(stored->result).Read(result).done() || !store.Has(result.digest) ||
      !(stored->references.empty() ||
        WireReader(stored->references).Read(result.references).done())) {
    return false;
  }
  task.row->result = std::move(result);
  return true;
}

void RunJobs(Workspace& workspace, const std::vector<Task>& tasks) {
  std::vector<CostedTask> queue(tasks.size());
  tbb::parallel_for(size_t{0}, tasks.size(), [&](size_t i) {
    queue[i] = {&tasks[i], Estimate(workspace, tasks[i])};
  });
  // Jobs of under a millisecond keep the tasks' key order, in which their rows are cheapest to
  // store.
  tbb::parallel_sort(queue, [](const CostedTask& a, const CostedTask& b) {
    return std::pair(b.cost.microseconds / 1000, a.task) <
           std::pair(a.cost.microseconds / 1000, b.task);
  });
  uint64_t total_cost = 1;
  for (const CostedTask& job : queue) total_cost += job.cost.microseconds;

  const auto workers = static_cast<uint64_t>(tbb::this_task_arena::max_concurrency());
  MemoryBudget budget(workspace.project.memory_budget);
  size_t next = 0;
  const auto take = [&](tbb::flow_control& control) -> CostedTask* {
    if (next < queue.size() && !Interrupted()) return &queue[next++];
    control.stop();
    return nullptr;
  };
  const auto run = [&](CostedTask* job) {
    // A job that is much of the whole build gets its share of the threads.
    const uint64_t share = (job->cost.microseconds * workers + total_cost / 2) / total_cost;
    budget.Acquire(job->cost.memory_bytes);
    Result<CompiledResult> result =
        Compile(workspace, *job->task, static_cast<uint32_t>(std::max<uint64_t>(share, 1)));
    budget.Release(job->cost.memory_bytes);
    job->task->row->result =
        result.ok() ? *std::move(result) : CompiledResult{.diagnostics = {{result.error()}}};
    job->task->row->ran_builder = true;
    workspace.observer.Advance(job->task->asset->file.path);
  };
  workspace.observer.StartPhase("Compiling", queue.size());
  tbb::parallel_pipeline(
      workers, tbb::make_filter<void, CostedTask*>(tbb::filter_mode::serial_in_order, take) &
                   tbb::make_filter<CostedTask*, void>(tbb::filter_mode::parallel, run));
  workspace.observer.EndPhase();
}

}  // namespace databuild
