#include "databuild/build/distribute.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <map>

#include "databuild/build/job_inputs.h"
#include "remote/dispatcher.h"

namespace databuild {
namespace {

constexpr uint64_t kLargestSent = uint64_t{1} << 30;

class QueuedJobs final : public JobSource {
 public:
  QueuedJobs(Workspace& workspace, JobQueue& queue) : workspace_(workspace), queue_(queue) {}

  BuilderId BuilderOf(size_t job) override {
    const BuilderInfo& info = workspace_.BuilderOf(*queue_[job].task->asset).info();
    return {info.type, workspace_.builders.VersionOf(info.type_id), info.versions};
  }

  Result<OutgoingJob> Outgoing(size_t job) override {
    const Task& task = *queue_[job].task;
    DB_ASSIGN(OutgoingJob outgoing,
              MakeOutgoingJob(workspace_, *task.asset, task.compiler->options));
    outgoing.job.threads = queue_.ThreadsFor(job);
    const std::lock_guard lock(mutex_);
    sent_at_[job] = Timeline::Clock::now();
    return outgoing;
  }

  // No other thread touches a row until one has won its job, and then only the winner. So a loser
  // keeps its result apart.
  bool RunLocal(size_t job) override {
    CompiledResult result = queue_.Compile(job);
    const bool succeeded = result.ok();
    const std::lock_guard lock(mutex_);
    held_[job] = std::move(result);
    return succeeded;
  }

  void KeepLocal(size_t job, bool failed_there) override {
    std::unique_lock lock(mutex_);
    CompiledResult result = std::move(held_.extract(job).mapped());
    lock.unlock();
    queue_.Finish(job, std::move(result), failed_there);
  }

  void KeepRemote(size_t job, RemoteOutput made) override {
    std::unique_lock lock(mutex_);
    const Timeline::Clock::time_point start = sent_at_.extract(job).mapped();
    lock.unlock();
    workspace_.timeline.Record(queue_[job].task->asset->file.path, start, true);
    queue_.Finish(job, queue_.Store(job, std::move(made.output), made.blob), true);
  }

 private:
  Workspace& workspace_;
  JobQueue& queue_;
  std::mutex mutex_;  // Guards all below.
  std::map<size_t, CompiledResult> held_;
  std::map<size_t, Timeline::Clock::time_point> sent_at_;
};

Scheduler::Work WorkOf(Workspace& workspace, const JobQueue::Entry& entry) {
  const Asset& asset = *entry.task->asset;
  Scheduler::Work work{.estimate = Scheduler::Time(entry.cost.microseconds)};
  for (size_t file = 0; file < asset.tree_size(); ++file)
    work.input_bytes += asset.FileAt(file).size;
  if (workspace.BuilderOf(asset).info().distributable && work.input_bytes <= kLargestSent) {
    work.kind = static_cast<uint32_t>(entry.task->compiler->id);
  }
  return work;
}

}  // namespace

void Distribute(Workspace& workspace, JobQueue& queue) {
  std::vector<Scheduler::Work> work;
  work.reserve(queue.size());
  for (size_t job = 0; job < queue.size(); ++job) work.push_back(WorkOf(workspace, queue[job]));
  const int cores = tbb::this_task_arena::max_concurrency();
  QueuedJobs source(workspace, queue);
  Dispatcher dispatcher(workspace.farm, source, *workspace.store, work, cores,
                        workspace.project.job_timeout);
  tbb::parallel_for(
      0, cores, [&](int) { dispatcher.Work(); }, tbb::simple_partitioner());
}

}  // namespace databuild
