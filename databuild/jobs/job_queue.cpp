#include "databuild/jobs/job_queue.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <random>

namespace databuild {

JobQueue::JobQueue(Executor& executor, JobList& jobs)
    : executor_(executor),
      jobs_(jobs),
      entries_(jobs.size()),
      cores_(tbb::this_task_arena::max_concurrency()),
      budget_(executor.project.memory_budget) {
  tbb::parallel_for(size_t{0}, entries_.size(), [&](size_t i) {
    Cost& cost = (entries_[i] = {jobs.Describe(i), i}).cost;
    cost.memory_bytes = std::min(cost.memory_bytes, executor.project.memory_budget);
    cost.microseconds = std::min<uint64_t>(cost.microseconds, uint64_t{1} << 36);
  });
  // Jobs of under a millisecond keep the list's order, in which their rows are cheapest to store.
  tbb::parallel_sort(entries_, [](const Entry& a, const Entry& b) {
    return std::pair(b.cost.microseconds / 1000, a.index) <
           std::pair(a.cost.microseconds / 1000, b.index);
  });
  if (executor.shuffle != 0)
    std::shuffle(entries_.begin(), entries_.end(), std::mt19937_64(executor.shuffle));
  for (const Entry& entry : entries_) total_cost_ += entry.cost.microseconds;
}

bool JobQueue::any_distributable() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return entry.batch_kind.has_value(); });
}

uint32_t JobQueue::ThreadsFor(size_t job) const {
  const uint64_t share = (entries_[job].cost.microseconds * cores_ + total_cost_ / 2) / total_cost_;
  // The budget may leave cores that no other job of this size could use.
  const uint64_t at_once =
      executor_.project.memory_budget / std::max<uint64_t>(entries_[job].cost.memory_bytes, 1);
  return static_cast<uint32_t>(std::max<uint64_t>(share, (cores_ + at_once - 1) / at_once));
}

Result<JobOutput> JobQueue::Run(size_t job) {
  const Entry& entry = entries_[job];
  const MemoryBudget::Lease lease(budget_, entry.cost.memory_bytes);
  const Timeline::Clock::time_point start = Timeline::Clock::now();
  Result<JobOutput> made = jobs_.Run(entry.index, ThreadsFor(job));
  executor_.timeline.Record(*entry.path, start);
  return made;
}

Result<OutgoingJob> JobQueue::Outgoing(size_t job) {
  DB_ASSIGN(OutgoingJob outgoing, jobs_.Outgoing(entries_[job].index));
  outgoing.job.threads = ThreadsFor(job);
  return outgoing;
}

void JobQueue::Finish(size_t job, Result<JobOutput> made, bool by_worker) {
  jobs_.Finish(entries_[job].index, std::move(made), by_worker);
  executor_.observer.Advance(*entries_[job].path);
}

}  // namespace databuild
