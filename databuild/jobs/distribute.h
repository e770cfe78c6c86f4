#pragma once
#include "databuild/jobs/job_queue.h"

namespace databuild {

/// Runs the queue on this machine's cores and the farm's workers together.
void Distribute(Executor& executor, JobQueue& queue);

}  // namespace databuild
