// The C library's functions of floats may be off by one in the last bit, and differ by its version
// and by the processor. Assimp and astcenc call these, and get the program's instead. They round a
// double's result, as MinGW's do, so that a key has the same bytes on every system.
#include <cmath>

extern "C" {

float acosf(float x) noexcept { return static_cast<float>(std::acos(double{x})); }
float asinf(float x) noexcept { return static_cast<float>(std::asin(double{x})); }
float atanf(float x) noexcept { return static_cast<float>(std::atan(double{x})); }
float atan2f(float y, float x) noexcept {
  return static_cast<float>(std::atan2(double{y}, double{x}));
}
float cosf(float x) noexcept { return static_cast<float>(std::cos(double{x})); }
float logf(float x) noexcept { return static_cast<float>(std::log(double{x})); }
float powf(float x, float y) noexcept { return static_cast<float>(std::pow(double{x}, double{y})); }
float sinf(float x) noexcept { return static_cast<float>(std::sin(double{x})); }
float tanf(float x) noexcept { return static_cast<float>(std::tan(double{x})); }

void sincosf(float x, float* sine, float* cosine) noexcept {
  *sine = sinf(x);
  *cosine = cosf(x);
}

}  // extern "C"
