#pragma once
#include "builders/job.h"
#include "core/result.h"

namespace databuild::texture {

/// Throws std::bad_alloc when memory runs out.
Result<CompileOutput> CompileTexture(const Job& job);

}  // namespace databuild::texture
