#include "builders/model/model.h"

#include <algorithm>
#include <limits>

#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

int64_t CornersOf(const Model& model, const Json& primitive) {
  const Json* position = primitive["attributes"].Find("POSITION");
  if (position == nullptr) return 0;
  const Json* indices = primitive.Find("indices");
  return static_cast<int64_t>(
      model.accessors[IndexOf(indices != nullptr ? *indices : *position)].count());
}

}  // namespace

bool IsTriangleList(const Model& model, const Json& primitive) {
  const int64_t corners = CornersOf(model, primitive);
  return ModeOf(primitive) == kTriangles && corners > 0 && corners % 3 == 0;
}

int64_t TrianglesOf(const Model& model, const Json& primitive) {
  const int64_t corners = CornersOf(model, primitive);
  if (ModeOf(primitive) == kTriangles) return corners / 3;
  return ModeOf(primitive) > kTriangles ? std::max<int64_t>(corners - 2, 0) : 0;
}

bool IsBlended(const Model& model, const Json& primitive) {
  const Json* material = primitive.Find("material");
  return material != nullptr &&
         model.root["materials"].items[IndexOf(*material)]["alphaMode"].text == "BLEND";
}

double SizeOfMesh(const Model& model, const Json& mesh) {
  double size = 0;
  for (size_t axis = 0; axis < 3; ++axis) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const Json* index : Select(mesh, "primitives/*/attributes/POSITION")) {
      const Accessor& positions = model.accessors[IndexOf(*index)];
      for (size_t i = 0, count = positions.count(); i < count; ++i) {
        low = std::min(low, positions.Value(i, axis));
        high = std::max(high, positions.Value(i, axis));
      }
    }
    size = std::max(size, high - low);
  }
  return size;
}

}  // namespace databuild::model
