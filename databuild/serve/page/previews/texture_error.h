#pragma once
#include <array>

#include "databuild/serve/page/previews/shown_level.h"

namespace databuild::serve {

/// By channel, in levels of 255.
struct TextureError {
  std::array<double, 4> mean_square{};
  std::array<float, 4> largest{};
  /// Only some of the rows were measured, as there are so many.
  bool sampled = false;
};

/// Each pixel of the source, against what bilinear filtering finds at its place in `compiled`. So
/// scaling counts as compression does.
Result<TextureError> MeasureTextureError(const ShownLevel& source, const ShownLevel& compiled);

}  // namespace databuild::serve
