#include "databuild/jobs/executor.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "core/platform/system.h"
#include "databuild/jobs/distribute.h"

namespace databuild {
namespace {

void RunHere(JobQueue& queue) {
  std::atomic<size_t> next = 0;
  const auto work = [&](int) {
    for (size_t job = next++; job < queue.size() && !Interrupted(); job = next++)
      queue.Finish(job, queue.Run(job), false);
  };
  tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), work, tbb::simple_partitioner());
}

}  // namespace

void Executor::Run(JobList& jobs, std::string_view verb) {
  JobQueue queue(*this, jobs);
  observer.StartPhase(verb, queue.size());
  if (distributes && queue.any_distributable()) {
    Distribute(*this, queue);
  } else {
    RunHere(queue);
  }
  observer.EndPhase();
}

}  // namespace databuild
