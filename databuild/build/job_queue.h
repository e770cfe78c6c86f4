#pragma once
#include <condition_variable>
#include <mutex>
#include <vector>

#include "databuild/build/job_graph.h"

namespace databuild {

/// Admits jobs while they fit. One that would not fit even alone runs alone.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t bytes) : limit_(bytes) {}
  void Acquire(uint64_t bytes);
  void Release(uint64_t bytes);

 private:
  const uint64_t limit_;
  std::mutex mutex_;
  std::condition_variable freed_;
  uint64_t used_ = 0;  // Guarded by mutex_.
};

/// A build's tasks, longest first, and how to run one here. Any thread may call any method.
class JobQueue {
 public:
  struct Entry {
    const Task* task = nullptr;
    Cost cost;
  };

  JobQueue(Workspace& workspace, const std::vector<Task>& tasks);

  size_t size() const { return entries_.size(); }
  const Entry& operator[](size_t job) const { return entries_[job]; }
  /// A job that is much of the whole build, or of the memory budget, gets its share of the threads.
  uint32_t ThreadsFor(size_t job) const;

  /// Within the memory budget. A failure is a result with diagnostics and no blob.
  CompiledResult Compile(size_t job);
  /// Records in the branchless database what a builder made, whose bytes are in the store.
  CompiledResult Store(size_t job, CompileOutput output, const BlobId& blob);
  /// Gives the task its result.
  void Finish(size_t job, CompiledResult result, bool by_worker);

 private:
  Result<CompiledResult> RunBuilder(size_t job);

  Workspace& workspace_;
  std::vector<Entry> entries_;
  uint64_t total_cost_ = 1;
  uint64_t cores_;
  MemoryBudget budget_;
};

}  // namespace databuild
