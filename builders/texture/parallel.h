#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>

namespace databuild::texture {

/// Calls `work` with each number below `pieces`, on this thread and up to `threads - 1` more.
/// All have ended when it returns or throws.
void InParallel(size_t pieces, uint32_t threads, const std::function<void(size_t)>& work);

}  // namespace databuild::texture
