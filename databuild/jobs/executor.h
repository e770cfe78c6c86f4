#pragma once
#include "builders/registry.h"
#include "databuild/jobs/cache.h"
#include "databuild/jobs/job_list.h"
#include "databuild/jobs/observer.h"
#include "databuild/jobs/timeline.h"
#include "databuild/project/project.h"

namespace databuild {

/// Runs lists of jobs on this machine's cores and, when asked, on the farm's workers.
struct Executor {
  /// All of them, whatever their types: longest first, and within the memory budget. Stops early on
  /// Ctrl-C. `verb` is what the progress line says.
  void Run(JobList& jobs, std::string_view verb);

  const Project& project;
  const BuilderRegistry& builders;
  Cache& cache;
  BuildObserver& observer;
  /// Not 0 to run jobs in an order that this seeds.
  uint64_t shuffle = 0;
  /// Set while a build with `--distribute` runs.
  bool distributes = false;
  Timeline timeline;
};

}  // namespace databuild
