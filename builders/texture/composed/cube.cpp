// Faces are +X, -X, +Y, -Y, +Z and -Z, each lying as Vulkan, OpenGL and Direct3D sample it.
#include "builders/texture/composed/cube.h"

#include <numbers>

#include "builders/texture/orientation.h"
#include "builders/texture/parallel.h"

namespace databuild::texture {
namespace {

struct CubeLayout {
  ImageSize cells;
  /// Each face's cell, counted by rows.
  std::array<uint32_t, kCubeFaces> places;
  Orientation last_face = Orientation::kTopLeft;
};

constexpr CubeLayout kCubeLayouts[] = {{{6, 1}, {0, 1, 2, 3, 4, 5}},
                                       {{1, 6}, {0, 1, 2, 3, 4, 5}},
                                       {{4, 3}, {6, 4, 1, 9, 5, 7}},
                                       {{3, 4}, {5, 3, 1, 7, 4, 10}, Orientation::kBottomRight}};

Image CutFace(const Image& image, const CubeLayout& layout, size_t face) {
  const uint32_t side = image.size.width / layout.cells.width;
  const uint32_t left = layout.places[face] % layout.cells.width * side;
  const uint32_t top = layout.places[face] / layout.cells.width * side;
  Image cut = Image::Blank({side, side}, image.hdr, image.deep);
  for (uint32_t y = 0; y < side; ++y)
    std::memcpy(cut.Row(y), image.Row(top + y) + left * image.pixel_bytes(), cut.row_bytes());
  return face + 1 == kCubeFaces ? Upright(std::move(cut), layout.last_face) : cut;
}

// atan2, in half turns. The C library's may differ between processors.
double HalfTurns(double y, double x) {
  const double longer = std::max(std::abs(x), std::abs(y));
  if (longer == 0) return 0;
  const double ratio = std::min(std::abs(x), std::abs(y)) / longer;
  // The tangent of half the angle, for which the series is short.
  const double half = ratio / (1 + std::sqrt(1 + ratio * ratio));
  double series = 0;
  for (const double term : {1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1.0})
    series = term - half * half * series;
  double angle = 2 * half * series / std::numbers::pi;
  if (std::abs(y) > std::abs(x)) angle = 0.5 - angle;
  if (x < 0) angle = 1 - angle;
  return y < 0 ? -angle : angle;
}

// `right` and `down` go from -1 to 1 over the face.
std::array<double, 3> DirectionOf(size_t face, double right, double down) {
  const std::array<std::array<double, 3>, kCubeFaces> directions = {{{1, -down, -right},
                                                                     {-1, -down, right},
                                                                     {right, 1, down},
                                                                     {right, -1, -down},
                                                                     {right, -down, 1},
                                                                     {-right, -down, -1}}};
  return directions[face];
}

// The panorama's middle is +Z, with +X to its right, as in a cross.
Texel SamplePanorama(const Image& image, Content content, const std::array<double, 3>& direction) {
  const auto [x, y, z] = direction;
  const auto [width, height] = image.size;
  // From the middle of the pixel before the first, so that neither is negative.
  const double across = (HalfTurns(x, z) + 1) / 2 * width + 0.5;
  const double down = HalfTurns(std::sqrt(x * x + z * z), y) * height + 0.5;
  const auto column = static_cast<uint32_t>(across);
  const auto row = static_cast<uint32_t>(down);
  Texel sum{};
  for (uint32_t corner = 0; corner < 4; ++corner) {
    const uint32_t right = corner % 2;
    const uint32_t below = corner / 2;
    Texel texel{};
    LoadRow(image, std::clamp(row + below, 1U, height) - 1, content, {&texel, 1},
            (column + right + width - 1) % width);
    const auto share = static_cast<float>((right == 1 ? across - column : column + 1 - across) *
                                          (below == 1 ? down - row : row + 1 - down));
    for (size_t c = 0; c < 4; ++c) sum[c] += texel[c] * share;
  }
  return sum;
}

Image ProjectFace(const Image& image, size_t face, Content content, uint32_t threads) {
  // Four faces span the panorama. Whole blocks spare them a second scaling.
  const uint32_t side = (image.size.width + 15) / 16 * 4;
  const auto centred = [&](size_t pixel) { return static_cast<double>(2 * pixel + 1) / side - 1; };
  Image projected = Image::Blank({side, side}, image.hdr, image.deep);
  InParallel(side, threads, [&](size_t y) {
    std::vector<Texel> row(side);
    for (size_t x = 0; x < side; ++x)
      row[x] = SamplePanorama(image, content, DirectionOf(face, centred(x), centred(y)));
    StoreRow(row, content, projected, y);
  });
  return projected;
}

}  // namespace

std::optional<Surfaces> CubeOf(const Image& image, Content content, uint32_t threads) {
  const ImageSize size = image.size;
  const CubeLayout* layout = std::ranges::find_if(kCubeLayouts, [&](const CubeLayout& each) {
    return size.width * each.cells.height == size.height * each.cells.width;
  });
  const bool is_panorama = layout == std::end(kCubeLayouts);
  if (is_panorama && size.width != 2 * size.height) return std::nullopt;
  Surfaces cube{{.faces = kCubeFaces}};
  for (size_t face = 0; face < kCubeFaces; ++face)
    cube.Add(is_panorama ? ProjectFace(image, face, content, threads)
                         : CutFace(image, *layout, face));
  return cube;
}

}  // namespace databuild::texture
