// The choice of vector instructions, made at run time. It never changes a result.
#pragma once
#include <cstdint>

namespace databuild::texture {

/// kPlain is what every processor of the build's architecture has.
enum class Instructions : uint8_t { kPlain, kAvx2 };

#ifdef __x86_64__
/// Marks a function that may only be called when BestInstructions() is kAvx2.
#define DATABUILD_AVX2 [[gnu::target("avx2")]]
inline Instructions BestInstructions() {
  return __builtin_cpu_supports("avx2") ? Instructions::kAvx2 : Instructions::kPlain;
}
#else
#define DATABUILD_AVX2
inline Instructions BestInstructions() { return Instructions::kPlain; }
#endif

}  // namespace databuild::texture
