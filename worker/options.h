#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/rate_limit.h"
#include "monitoring/options.h"

namespace databuild {

/// The command line of `databuild-worker`. Paths are absolute, or empty for none.
struct WorkerOptions {
  /// `run`, rather than the server.
  bool runs_batch = false;
  std::string tools_file;
  /// For `run`, 0 is no limit.
  uint64_t job_memory = 0;
  int64_t job_seconds = 0;

  std::string listen;
  std::string store;
  uint64_t store_size = uint64_t{50} << 30;
  int64_t keep_days = 60;
  size_t rate_limit = kMostRequestsPerSecond;
  /// 0 for a cache that runs no jobs.
  uint32_t slots = 0;
  /// What the jobs that run at once may take together, by their estimates.
  uint64_t memory = 0;
  std::string tls_certificate;
  std::string tls_key;
  std::string tokens_file;
  bool insecure = false;
  MonitorOptions monitor;
};

/// Fills in `options`. Returns an exit status instead when it has printed help or an error.
std::optional<int> ParseWorkerOptions(const std::vector<std::string>& words,
                                      WorkerOptions& options);

}  // namespace databuild
