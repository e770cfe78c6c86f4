#pragma once
#include "builders/registry.h"
#include "worker/options.h"

namespace databuild {

/// `databuild-worker run`: compiles the jobs of the current folder, and writes their results there.
/// A refusal, and a builder's error, are results.
Status RunBatch(const WorkerOptions& options);

/// Adds the `[[command]]` tables of a file, such as a project's own, whose other keys are ignored.
Status AddTools(const std::string& file, BuilderRegistry& builders);

}  // namespace databuild
