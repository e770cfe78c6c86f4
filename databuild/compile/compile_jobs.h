#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/compile/results.h"
#include "databuild/jobs/executor.h"

namespace databuild {

/// One result that must be found in the branchless database, or else compiled.
struct Task {
  /// Of the compiler hash and the source hash.
  Hash key;
  const Compiler* compiler = nullptr;
  const Asset* asset = nullptr;
  /// Receives the result.
  CompiledRow* row = nullptr;
};

/// Fills in the row from the branchless database, if that has the result and its blob.
bool FindCached(ResultStore& store, const Task& task);
void CacheResult(ResultStore& store, const Hash& key, const CompiledResult& result);

/// Compiles the tasks. Results go to the store as they finish.
void RunJobs(Graph& graph, Executor& executor, const std::vector<Task>& tasks,
             std::string_view verb);

}  // namespace databuild
