#include "core/platform/system.h"
#include "worker/options.h"
#include "worker/run_batch.h"
#include "worker/server.h"

int main(int argc, char** argv) {
  databuild::WorkerOptions options;
  if (const std::optional<int> status =
          databuild::ParseWorkerOptions(databuild::ProgramArguments(argc, argv), options)) {
    return *status;
  }
  const databuild::Status status =
      options.runs_batch ? databuild::RunBatch(options) : databuild::Serve(options);
  if (status.ok()) return 0;
  databuild::WriteError(databuild::Format(status.error()));
  return 2;
}
