#include "builders/assimp/conversion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace databuild::model {
namespace {

constexpr size_t kMostNamed = 5;
// The cosine between two axes above which they are not square.
constexpr double kShearTolerance = 1e-3;

// Assimp leaves an FBX in its own axes and unit, which is a number of centimetres.
Matrix FbxSpace(const aiMetadata* settings) {
  const double unit = MetadataOr(settings, "UnitScaleFactor", 1.0F) / 100.0;
  Matrix space;
  int row = 0;
  for (const std::string axis : {"CoordAxis", "UpAxis", "FrontAxis"}) {
    const int from = MetadataOr(settings, axis, row);
    const double sign = MetadataOr(settings, axis + "Sign", 1) < 0 ? -1 : 1;
    for (int column = 0; column < 3; ++column)
      space[row][column] = column == from ? sign * unit : 0;
    ++row;
  }
  return space;
}

}  // namespace

Pose Pose::Of(const Matrix& matrix) {
  Pose pose{.translation = {matrix.a4, matrix.b4, matrix.c4}};
  std::array<Vector, 3> axes;
  for (unsigned i = 0; i < 3; ++i) {
    axes[i] = {matrix[0][i], matrix[1][i], matrix[2][i]};
    pose.scale[i] = axes[i].Length();
    axes[i].NormalizeSafe();
  }
  if (matrix.Determinant() < 0) {
    pose.scale.x = -pose.scale.x;
    axes[0] = -axes[0];
  }
  for (unsigned i = 0; i < 3; ++i) {
    if (pose.scale[i] == 0) axes[i] = axes[(i + 1) % 3] ^ axes[(i + 2) % 3];
    pose.sheared |= std::abs(axes[i] * axes[(i + 1) % 3]) > kShearTolerance;
  }
  if (std::ranges::any_of(axes, [](const Vector& axis) { return axis == Vector(); })) return pose;
  const auto& [x, y, z] = axes;
  pose.rotation = Rotation(aiMatrix3x3t<double>(x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z));
  pose.rotation.Normalize();
  return pose;
}

void Pose::WriteTo(Json& node) const {
  if (translation != Vector())
    node.Add("translation", FloatArray({translation.x, translation.y, translation.z}));
  if (rotation != Rotation())
    node.Add("rotation", FloatArray({rotation.x, rotation.y, rotation.z, rotation.w}));
  if (!scale.Equal({1, 1, 1}, 1e-6)) node.Add("scale", FloatArray({scale.x, scale.y, scale.z}));
}

// Of a Collada file, Assimp puts the unit and the axes in the root, and nothing else.
Conversion::Conversion(const aiScene& source, bool fbx, Model& target)
    : scene(source),
      is_fbx(fbx),
      model(target),
      space_(fbx ? FbxSpace(source.mMetaData) : Matrix(source.mRootNode->mTransformation)),
      inverse_space_(Matrix(space_).Inverse()) {}

void Conversion::Drop(const Loss& loss, std::string_view name) {
  std::set<std::string>& names = dropped_[{loss.what, loss.fix}];
  if (!name.empty()) names.insert(fmt::format("'{}'", Printable(name)));
}

void Conversion::WarnOfDropped() {
  for (const auto& [loss, all] : dropped_) {
    std::vector<std::string> names(all.begin(), all.end());
    if (names.size() > kMostNamed) {
      names.resize(kMostNamed);
      names.push_back(fmt::format("and {} more", all.size() - kMostNamed));
    }
    model.warnings.push_back(
        {Warning(codes::kModelDropped,
                 fmt::format("{}{}{}", loss.first, names.empty() ? "" : ": ", Join(names, ", ")),
                 std::string(loss.second))});
  }
}

Json FloatArray(std::initializer_list<double> values) {
  Json array = Json::Array();
  for (const double value : values) {
    array.Push(0).items.back().text = fmt::format("{}", static_cast<float>(value) + 0.0F);
  }
  return array;
}

void AppendFloats(std::vector<float>& to, const Vector& vector) {
  // Adding zero makes -0 equal to 0 in its bytes too, so that such vertices weld.
  for (unsigned i = 0; i < 3; ++i) to.push_back(static_cast<float>(vector[i]) + 0.0F);
}

}  // namespace databuild::model
