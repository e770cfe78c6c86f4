#include "databuild/jobs/distribute.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>

#include "remote/dispatcher.h"

namespace databuild {
namespace {

constexpr uint64_t kLargestSent = uint64_t{1} << 30;

class QueuedJobs final : public JobSource {
 public:
  QueuedJobs(Executor& executor, JobQueue& queue) : executor_(executor), queue_(queue) {}

  BuilderId BuilderOf(size_t job) override {
    const BuilderInfo& info = queue_[job].builder->info();
    return {info.type, executor_.builders.VersionOf(info.type_id), info.versions};
  }

  Result<OutgoingJob> Outgoing(size_t job) override {
    DB_ASSIGN(OutgoingJob outgoing, queue_.Outgoing(job));
    const std::lock_guard lock(mutex_);
    sent_at_[job] = Timeline::Clock::now();
    return outgoing;
  }

  // Only the winner of a job may finish it, so a loser keeps its result apart.
  bool RunLocal(size_t job) override {
    Result<JobOutput> made = queue_.Run(job);
    const bool succeeded = made.ok() && !made->failed();
    const std::lock_guard lock(mutex_);
    held_.insert_or_assign(job, std::move(made));
    return succeeded;
  }

  void KeepLocal(size_t job, bool failed_there) override {
    std::unique_lock lock(mutex_);
    Result<JobOutput> made = std::move(held_.extract(job).mapped());
    lock.unlock();
    queue_.Finish(job, std::move(made), failed_there);
  }

  void KeepRemote(size_t job, RemoteOutput made) override {
    std::unique_lock lock(mutex_);
    const Timeline::Clock::time_point start = sent_at_.extract(job).mapped();
    lock.unlock();
    executor_.timeline.Record(*queue_[job].path, start, true);
    queue_.Finish(job, JobOutput{std::move(made.output), made.blob}, true);
  }

 private:
  Executor& executor_;
  JobQueue& queue_;
  std::mutex mutex_;  // Guards all below.
  std::map<size_t, Result<JobOutput>> held_;
  std::map<size_t, Timeline::Clock::time_point> sent_at_;
};

}  // namespace

void Distribute(Executor& executor, JobQueue& queue) {
  std::vector<Scheduler::Work> work;
  work.reserve(queue.size());
  for (size_t job = 0; job < queue.size(); ++job) {
    const JobList::Description& entry = queue[job];
    work.push_back({entry.input_bytes <= kLargestSent ? entry.batch_kind : std::nullopt,
                    Scheduler::Time(entry.cost.microseconds), entry.input_bytes});
  }
  const int cores = tbb::this_task_arena::max_concurrency();
  QueuedJobs source(executor, queue);
  Dispatcher dispatcher(executor.cache.farm, source, executor.cache.store, work, cores,
                        executor.project.job_timeout);
  tbb::parallel_for(
      0, cores, [&](int) { dispatcher.Work(); }, tbb::simple_partitioner());
}

}  // namespace databuild
