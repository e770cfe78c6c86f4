#include "databuild/build/job_queue.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <random>

#include "databuild/build/job_inputs.h"

namespace databuild {
namespace {

// Smaller copies go through memory, and so into a pack.
constexpr uint64_t kStreamedSize = uint64_t{1} << 20;
// A smaller job is not worth a lock.
constexpr uint64_t kLeastBudgeted = uint64_t{256} << 10;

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

}  // namespace

void MemoryBudget::Acquire(uint64_t bytes) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return used_ == 0 || used_ + bytes <= limit_; });
  used_ += bytes;
}

void MemoryBudget::Release(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  used_ -= bytes;
  freed_.notify_all();
}

JobQueue::JobQueue(Workspace& workspace, const std::vector<Task>& tasks)
    : workspace_(workspace),
      entries_(tasks.size()),
      cores_(tbb::this_task_arena::max_concurrency()),
      budget_(workspace.project.memory_budget) {
  tbb::parallel_for(size_t{0}, tasks.size(), [&](size_t i) {
    entries_[i] = {&tasks[i], Estimate(workspace, tasks[i])};
  });
  // Jobs of under a millisecond keep the tasks' key order, in which their rows are cheapest to
  // store.
  tbb::parallel_sort(entries_, [](const Entry& a, const Entry& b) {
    return std::pair(b.cost.microseconds / 1000, a.task) <
           std::pair(a.cost.microseconds / 1000, b.task);
  });
  if (workspace.options.shuffle != 0)
    std::shuffle(entries_.begin(), entries_.end(), std::mt19937_64(workspace.options.shuffle));
  for (const Entry& entry : entries_) total_cost_ += entry.cost.microseconds;
}

uint32_t JobQueue::ThreadsFor(size_t job) const {
  const uint64_t share = (entries_[job].cost.microseconds * cores_ + total_cost_ / 2) / total_cost_;
  // The budget may leave cores that no other job of this size could use.
  const uint64_t at_once =
      workspace_.project.memory_budget / std::max<uint64_t>(entries_[job].cost.memory_bytes, 1);
  return static_cast<uint32_t>(std::max<uint64_t>(share, (cores_ + at_once - 1) / at_once));
}

Result<CompiledResult> JobQueue::RunBuilder(size_t job) {
  const Task& task = *entries_[job].task;
  const Asset& asset = *task.asset;
  const Builder& builder = workspace_.BuilderOf(asset);
  if (builder.info().copies && asset.origin == Origin::kFile && asset.file.size >= kStreamedSize) {
    DB_TRY(workspace_.store->PutStream(asset.file.digest, [&](const ByteSink& sink) {
      return workspace_.reader.Stream(asset.file, sink);
    }));
    return CompiledResult{asset.file.digest, asset.file.size};
  }
  DB_ASSIGN(Job inputs, MakeCompileJob(workspace_, asset, task.compiler->options));
  inputs.threads = ThreadsFor(job);
  DB_ASSIGN(CompileOutput output, workspace_.runner.Compile(builder, inputs));
  if (std::ranges::any_of(output.diagnostics, &Diagnostic::is_error, &JobDiagnostic::diagnostic)) {
    return CompiledResult{.diagnostics = std::move(output.diagnostics)};
  }
  DB_ASSIGN(const Digest digest, workspace_.store->Put(output.bytes));
  const BlobId blob{digest, output.bytes.size()};
  return Store(job, std::move(output), blob);
}

CompiledResult JobQueue::Compile(size_t job) {
  const uint64_t memory = entries_[job].cost.memory_bytes;
  if (memory >= kLeastBudgeted) budget_.Acquire(memory);
  const Timeline::Clock::time_point start = Timeline::Clock::now();
  Result<CompiledResult> result = RunBuilder(job);
  workspace_.timeline.Record(entries_[job].task->asset->file.path, start);
  if (memory >= kLeastBudgeted) budget_.Release(memory);
  return result.ok() ? *std::move(result) : CompiledResult{.diagnostics = {{result.error()}}};
}

CompiledResult JobQueue::Store(size_t job, CompileOutput output, const BlobId& blob) {
  CompiledResult result{blob.digest,
                        blob.size,
                        std::move(output.facts),
                        std::move(output.diagnostics),
                        std::move(output.secrets),
                        std::move(output.references)};
  CacheResult(*workspace_.store, entries_[job].task->key, result);
  return result;
}

void JobQueue::Finish(size_t job, CompiledResult result, bool by_worker) {
  const Task& task = *entries_[job].task;
  task.row->result = std::move(result);
  task.row->ran_builder = true;
  task.row->by_worker = by_worker;
  workspace_.observer.Advance(task.asset->file.path);
}

}  // namespace databuild
