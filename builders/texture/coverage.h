// Cut-outs, which an alpha test draws.
#pragma once
#include "builders/texture/image.h"

namespace databuild::texture {

/// The share of an image of bytes whose alpha is at least `cutoff`.
double CoverageOf(const Image& image, uint8_t cutoff);

/// Scales a level's alpha until that share of it is drawn, to the nearest pixel. Averaging alone
/// makes leaves and fences thin out with distance.
void RestoreCoverage(Image& level, uint8_t cutoff, double coverage);

}  // namespace databuild::texture
