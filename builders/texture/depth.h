// Images of 16 bits a channel, whole numbers or half floats.
#pragma once
#include <vector>

#include "builders/texture/image.h"
#include "core/diagnostic.h"

namespace databuild::texture {

/// From its first bytes. No decoder runs.
bool IsDeepPng(ByteView head);
/// Keeps the high byte of each channel of a deep image.
void NarrowToBytes(Image& image);
bool HasAlpha(const Image& image);
/// Whether an HDR image has colour below 0 or alpha outside 0 to 1, by more than a filter leaves.
/// No block format holds those.
bool ExceedsBlockRange(const Image& image);

/// As FromHalf, for a file's half, which may be infinite or no number.
float FromStoredHalf(uint16_t half);
/// Infinite for a value that no half holds, and 0 for what is no number.
uint16_t ToStoredHalf(float value);

/// Makes an image's halves from a file's values. What is no number becomes 0.
class HalfRange {
 public:
  uint16_t Fit(float value);
  void WarnIfClamped(std::vector<Diagnostic>& warnings) const;

 private:
  bool clamped_ = false;
};

}  // namespace databuild::texture
