#pragma once
#include <vector>

#include "databuild/jobs/executor.h"
#include "databuild/jobs/memory_budget.h"

namespace databuild {

/// A list's jobs, longest first, and how to run one here. Any thread may call any method.
class JobQueue {
 public:
  JobQueue(Executor& executor, JobList& jobs);

  size_t size() const { return entries_.size(); }
  const JobList::Description& operator[](size_t job) const { return entries_[job]; }
  bool any_distributable() const;
  /// A job that is much of the whole list, or of the memory budget, gets its share of the threads.
  uint32_t ThreadsFor(size_t job) const;

  /// Within the memory budget.
  Result<JobOutput> Run(size_t job);
  Result<OutgoingJob> Outgoing(size_t job);
  void Finish(size_t job, Result<JobOutput> made, bool by_worker);

 private:
  struct Entry : JobList::Description {
    size_t index = 0;
  };

  Executor& executor_;
  JobList& jobs_;
  std::vector<Entry> entries_;
  uint64_t total_cost_ = 1;
  uint64_t cores_;
  MemoryBudget budget_;
};

}  // namespace databuild
