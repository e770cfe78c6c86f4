#pragma once
#include "core/result.h"
#include "worker/options.h"

namespace databuild {

/// Serves until SIGTERM or Ctrl-C, and then finishes the jobs that are running. A second signal
/// ends those too.
Status Serve(const WorkerOptions& options);

}  // namespace databuild
