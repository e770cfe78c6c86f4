#pragma once
#include <algorithm>
#include <optional>

#include "builders/builder.h"
#include "remote/batch_sender.h"

namespace databuild {

/// What a builder made. When `blob` is set, the bytes are in the store instead of in `output`.
struct JobOutput {
  CompileOutput output;
  BlobId blob;

  bool failed() const {
    return std::ranges::any_of(output.diagnostics, &Diagnostic::is_error,
                               &JobDiagnostic::diagnostic);
  }
};

/// Jobs that wait for nothing but a core, by index. Called from many threads.
class JobList {
 public:
  struct Description {
    const Builder* builder = nullptr;
    /// Of the asset, for progress and the timeline.
    const std::string* path = nullptr;
    Cost cost;
    uint64_t input_bytes = 0;
    /// Jobs with the same one may share a batch on a worker. None for a job that stays here.
    std::optional<uint32_t> batch_kind;
  };

  virtual ~JobList() = default;

  virtual size_t size() const = 0;
  virtual Description Describe(size_t job) = 0;
  /// A worker may finish the same job first, so this must keep nothing.
  virtual Result<JobOutput> Run(size_t job, uint32_t threads) = 0;
  virtual Result<OutgoingJob> Outgoing(size_t job) = 0;
  /// Called once for each job, unless the build is interrupted.
  virtual void Finish(size_t job, Result<JobOutput> made, bool by_worker) = 0;
};

}  // namespace databuild
