#pragma once
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/platform/memory.h"

namespace databuild {

/// Each thread has a heap that only it can give back. One that is busy is passed over.
inline void ReturnThreadsFreeMemory() {
  tbb::parallel_for(
      0, tbb::this_task_arena::max_concurrency(), [](int) { ReturnFreeMemory(); },
      tbb::static_partitioner());
}

}  // namespace databuild
