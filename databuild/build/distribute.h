#pragma once
#include "databuild/build/job_queue.h"

namespace databuild {

/// Runs the queue on this machine's cores and the farm's workers together.
void Distribute(Workspace& workspace, JobQueue& queue);

}  // namespace databuild
