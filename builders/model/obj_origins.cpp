#include "builders/model/obj_origins.h"

#include <algorithm>
#include <cmath>

namespace databuild::model {
namespace {

// From here on a float's step is about a thousandth of a unit.
constexpr double kFarAway = 10000;

struct ObjBounds {
  Vector3 least = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector3 most = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void Add(const double* position) {
    for (size_t axis = 0; axis < 3; ++axis) {
      least[axis] = std::min(least[axis], position[axis]);
      most[axis] = std::max(most[axis], position[axis]);
    }
  }
};

// `usual`, unless the centre of the bounds is far from there and would serve better.
Vector3 OriginFor(const ObjBounds& bounds, const Vector3& usual) {
  Vector3 centre{};
  double distance = 0;
  double size = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    centre[axis] = static_cast<float>((bounds.least[axis] + bounds.most[axis]) / 2);
    distance = std::max(distance, std::abs(centre[axis] - usual[axis]));
    size = std::max(size, bounds.most[axis] - bounds.least[axis]);
  }
  const double unit = size > 0 ? std::min(size, 1.0) : 1;
  return distance > std::max(size, kFarAway * unit) ? centre : usual;
}

}  // namespace

std::map<ObjNode, Vector3> ChooseOrigins(const ObjFile& file) {
  ObjBounds whole;
  std::map<ObjNode, ObjBounds> nodes;
  for (const ObjRun& run : file.runs) {
    ObjBounds& bounds = nodes[{run.object, run.group}];
    for (const ObjElement& element : run.elements) {
      for (const ObjCorner& corner : file.CornersOf(element)) {
        bounds.Add(&file.positions[size_t{3} * corner.position]);
      }
    }
    whole.Add(bounds.least.data());
    whole.Add(bounds.most.data());
  }
  // With one origin, neighbours round the vertices that they share alike, and no crack opens.
  const Vector3 common = OriginFor(whole, {});
  std::map<ObjNode, Vector3> origins;
  for (const auto& [node, bounds] : nodes) origins[node] = OriginFor(bounds, common);
  return origins;
}

}  // namespace databuild::model
