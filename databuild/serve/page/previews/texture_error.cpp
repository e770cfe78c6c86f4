#include "databuild/serve/page/previews/texture_error.h"

namespace databuild::serve {
namespace {

constexpr uint64_t kMostMeasuredPixels = 2048 * 2048;
constexpr uint32_t kMeasuredRows = 16;

// The two pixels that lie around a place, along one axis.
struct BilinearTaps {
  uint32_t first;
  uint32_t second;
  float share_of_second;
};

BilinearTaps TapsAt(uint32_t pixel, uint32_t from_length, uint32_t to_length) {
  const double place =
      std::clamp((pixel + 0.5) * to_length / from_length - 0.5, 0.0, to_length - 1.0);
  const auto first = static_cast<uint32_t>(place);
  return {first, std::min(first + 1, to_length - 1), static_cast<float>(place - first)};
}

// Adds to the sums of squares, which `error` holds until all bands are in.
Status AddBandError(const ShownLevel& source, const ShownLevel& compiled, size_t image,
                    texture::Area band, TextureError& error) {
  const ImageSize from = source.size();
  const ImageSize to = compiled.size();
  const uint32_t top = TapsAt(band.top, from.height, to.height).first;
  const uint32_t last = TapsAt(band.top + band.size.height - 1, from.height, to.height).second;
  DB_ASSIGN(const texture::Image exact, source.Read(image, band));
  DB_ASSIGN(const texture::Image stored,
            compiled.Read(image, {0, top, {to.width, last + 1 - top}}));
  for (uint32_t y = 0; y < band.size.height; ++y) {
    const BilinearTaps down = TapsAt(band.top + y, from.height, to.height);
    for (uint32_t x = 0; x < from.width; ++x) {
      const BilinearTaps across = TapsAt(x, from.width, to.width);
      for (size_t c = 0; c < 4; ++c) {
        const auto along = [&](uint32_t row) {
          const uint8_t* values = stored.Row(row - top) + c;
          const float first = values[across.first * 4];
          return first + (values[across.second * 4] - first) * across.share_of_second;
        };
        const float above = along(down.first);
        const float filtered = above + (along(down.second) - above) * down.share_of_second;
        const float difference = std::abs(filtered - exact.Row(y)[x * 4 + c]);
        error.mean_square[c] += difference * difference;
        error.largest[c] = std::max(error.largest[c], difference);
      }
    }
  }
  return {};
}

}  // namespace

Result<TextureError> MeasureTextureError(const ShownLevel& source, const ShownLevel& compiled) {
  const ImageSize size = source.size();
  const size_t images = std::min(source.images(), compiled.images());
  const size_t bands = (size.height + kMeasuredRows - 1) / kMeasuredRows;
  const size_t stride = (size.pixels() * images + kMostMeasuredPixels - 1) / kMostMeasuredPixels;
  TextureError error{.sampled = stride > 1};
  uint64_t pixels = 0;
  for (size_t number = 0; number < bands * images; number += stride) {
    const auto top = static_cast<uint32_t>(number % bands * kMeasuredRows);
    const texture::Area band{0, top, {size.width, std::min(kMeasuredRows, size.height - top)}};
    DB_TRY(AddBandError(source, compiled, number / bands, band, error));
    pixels += band.size.pixels();
  }
  for (double& sum : error.mean_square) sum /= static_cast<double>(pixels);
  return error;
}

}  // namespace databuild::serve
