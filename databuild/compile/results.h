#pragma once
#include "databuild/compile/compiled_table.h"
#include "databuild/graph/graph.h"

namespace databuild {

/// What builders have made: a branch's rows, and the cache behind them.
struct Results {
  /// The branch's.
  Database& database;
  Cache& cache;
  CompiledTable rows{database};
};

}  // namespace databuild
