#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/build/workspace.h"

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
bool FindCached(BranchlessStore& store, const Task& task);
void CacheResult(BranchlessStore& store, const Hash& key, const CompiledResult& result);

/// Compiles all the tasks, whatever their types, through one graph: longest first, within the
/// memory budget. Results go to the store as they finish. Stops early on Ctrl-C.
void RunJobs(Workspace& workspace, const std::vector<Task>& tasks, bool distribute,
             std::string_view verb);

}  // namespace databuild
