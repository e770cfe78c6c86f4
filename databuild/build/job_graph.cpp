#include "databuild/build/job_graph.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>

#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/build/distribute.h"
#include "databuild/build/job_queue.h"
#include "databuild/build/parts.h"

namespace databuild {
namespace {

void PrefetchSources(Workspace& workspace, const std::vector<Task>& tasks) {
  std::vector<const SourceFile*> files;
  for (const Task& task : tasks) {
    if (PartBlobOf(*task.asset)) continue;
    for (size_t i = 0; i < task.asset->tree_size(); ++i) files.push_back(&task.asset->FileAt(i));
  }
  workspace.origin->Prefetch(files);
}

void RunHere(JobQueue& queue) {
  std::atomic<size_t> next = 0;
  const auto work = [&](int) {
    for (size_t job = next++; job < queue.size() && !Interrupted(); job = next++)
      queue.Finish(job, queue.Compile(job), false);
  };
  tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), work, tbb::simple_partitioner());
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

void CacheResult(BranchlessStore& store, const Hash& key, const CompiledResult& result) {
  store.AddResult(key,
                  {Encode(result), result.references.empty() ? "" : Encode(result.references)});
}

void RunJobs(Workspace& workspace, const std::vector<Task>& tasks, bool distribute,
             std::string_view verb) {
  std::vector<const Asset*> from_parts;
  bool any_distributable = false;
  for (const Task& task : tasks) {
    if (PartBlobOf(*task.asset)) from_parts.push_back(task.asset);
    any_distributable |= workspace.BuilderOf(*task.asset).info().distributable;
  }
  if (workspace.origin->Lends()) PrefetchSources(workspace, tasks);
  RestoreParts(workspace, from_parts);
  JobQueue queue(workspace, tasks);
  workspace.timeline.Begin("compile");
  workspace.observer.StartPhase(verb, queue.size());
  if (distribute && any_distributable) {
    Distribute(workspace, queue);
  } else {
    RunHere(queue);
  }
  workspace.observer.EndPhase();
}

}  // namespace databuild
