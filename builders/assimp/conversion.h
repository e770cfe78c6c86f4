// What the steps from an Assimp scene to a Model share.
#pragma once
#include <assimp/scene.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "builders/model/model.h"

namespace databuild::model {

using Matrix = aiMatrix4x4t<double>;
using Vector = aiVector3t<double>;
using Rotation = aiQuaterniont<double>;

/// A transform as a glTF node holds it.
struct Pose {
  Vector translation;
  Rotation rotation;
  Vector scale{1, 1, 1};
  /// The matrix had more than these can say.
  bool sheared = false;

  static Pose Of(const Matrix& matrix);
  /// Leaves out what is glTF's default.
  void WriteTo(Json& node) const;
};

/// One kind of thing that a Model has no place for.
struct Loss {
  std::string_view what;
  std::string_view fix;
};

class Conversion {
 public:
  Conversion(const aiScene& source, bool fbx, Model& target);

  /// From the file's units and axes to metres, with Y up.
  Vector Point(const Vector& point) const { return space_ * point; }
  Vector Direction(const Vector& direction) const { return Point(direction).NormalizeSafe(); }
  Matrix Transform(const Matrix& matrix) const { return space_ * matrix * inverse_space_; }
  /// Whether the file is left-handed.
  bool Mirrors() const { return space_.Determinant() < 0; }

  /// Notes whose it was. All of one kind share a warning.
  void Drop(const Loss& loss, std::string_view name);
  void WarnOfDropped();

  const aiScene& scene;
  const bool is_fbx;
  Model& model;

 private:
  Matrix space_;
  Matrix inverse_space_;
  std::map<std::pair<std::string_view, std::string_view>, std::set<std::string>> dropped_;
};

/// With a float's shortest digits.
Json FloatArray(std::initializer_list<double> values);
void AppendFloats(std::vector<float>& to, const Vector& vector);

inline std::string TextOf(const aiString& text) { return text.C_Str(); }

/// A value of Assimp's metadata, which may be absent.
template <typename T>
T MetadataOr(const aiMetadata* metadata, const std::string& key, T value) {
  if (metadata != nullptr) metadata->Get(key, value);
  return value;
}

}  // namespace databuild::model
