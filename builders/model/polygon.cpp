#include "builders/model/polygon.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace databuild::model {
namespace {

using Point = std::array<double, 2>;

// Positive when a, b and c wind anticlockwise.
double Turn(const Point& a, const Point& b, const Point& c) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

// Onto the axis plane that shows most of the polygon, where it then winds anticlockwise.
std::vector<Point> Flatten(std::span<const Vector3> corners) {
  const Vector3 normal = AreaNormal(corners);
  const size_t axis =
      std::ranges::max_element(normal, {}, [](double v) { return std::abs(v); }) - normal.begin();
  const double mirror = normal[axis] < 0 ? -1 : 1;
  std::vector<Point> points;
  points.reserve(corners.size());
  for (const Vector3& corner : corners) {
    points.push_back({corner[(axis + 1) % 3] * mirror, corner[(axis + 2) % 3]});
  }
  return points;
}

bool IsEar(const Point& a, const Point& b, const Point& c, const std::vector<Point>& points,
           const std::vector<uint32_t>& ring) {
  if (a == b || b == c) return true;
  return Turn(a, b, c) > 0 && std::ranges::none_of(ring, [&](uint32_t other) {
           // The cut that joins a hole to the outline visits its ends twice.
           const Point& p = points[other];
           return Turn(c, a, p) >= 0 && Turn(a, b, p) >= 0 && Turn(b, c, p) >= 0 && p != a &&
                  p != b && p != c;
         });
}

}  // namespace

Vector3 AreaNormal(std::span<const Vector3> corners) {
  Vector3 normal{};
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vector3& a = corners[i];
    const Vector3& b = corners[(i + 1) % corners.size()];
    for (size_t axis = 0; axis < 3; ++axis) {
      const size_t u = (axis + 1) % 3;
      const size_t v = (axis + 2) % 3;
      normal[axis] += (a[u] - b[u]) * (a[v] + b[v]);
    }
  }
  return normal;
}

std::vector<uint32_t> Triangulate(std::span<const Vector3> corners) {
  if (corners.size() == 3) return {0, 1, 2};
  const std::vector<Point> points = Flatten(corners);
  std::vector<uint32_t> ring(corners.size());
  std::iota(ring.begin(), ring.end(), 0);
  std::vector<uint32_t> triangles;
  for (size_t tip = 1, misses = 0; ring.size() > 3 && misses < ring.size(); tip %= ring.size()) {
    const uint32_t a = ring[(tip + ring.size() - 1) % ring.size()];
    const uint32_t b = ring[tip];
    const uint32_t c = ring[(tip + 1) % ring.size()];
    if (IsEar(points[a], points[b], points[c], points, ring)) {
      triangles.insert(triangles.end(), {a, b, c});
      ring.erase(ring.begin() + static_cast<ptrdiff_t>(tip));
      misses = 0;
    } else {
      ++tip;
      ++misses;
    }
  }
  // One triangle is left, unless the outline crosses itself or has no area.
  for (size_t i = 2; i < ring.size(); ++i) {
    triangles.insert(triangles.end(), {ring[0], ring[i - 1], ring[i]});
  }
  return triangles;
}

}  // namespace databuild::model
