#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace databuild::model {

/// Cutting a polygon takes time that grows with the square of this.
inline constexpr uint32_t kMaxPolygonCorners = 4096;

using Vector3 = std::array<double, 3>;

/// Perpendicular to a polygon, on the side from which it winds anticlockwise, and twice as long as
/// its area.
Vector3 AreaNormal(std::span<const Vector3> corners);

/// Cuts a polygon of n >= 3 corners, convex or not, into n - 2 triangles that wind as it does.
/// Returns three corner numbers for each. Ours, because tinyobjloader 2.0 cuts a concave quad along
/// its shorter diagonal even where that lies outside, and drops parts of larger polygons.
std::vector<uint32_t> Triangulate(std::span<const Vector3> corners);

}  // namespace databuild::model
