#pragma once
#include <map>
#include <set>
#include <vector>

#include "builders/job.h"
#include "builders/model/accessor.h"
#include "core/json.h"

namespace databuild::model {

/// Primitive modes.
inline constexpr uint64_t kPoints = 0;
inline constexpr uint64_t kLines = 1;
inline constexpr uint64_t kTriangles = 4;
inline constexpr uint64_t kTriangleFan = 6;

inline uint64_t ModeOf(const Json& primitive) {
  return primitive["mode"].AsUint().value_or(kTriangles);
}

/// A buffer view that goes to the output as it is.
struct KeptView {
  Json json;
  Bytes bytes;
};

/// A checked model, from any format, on its way to a GLB.
struct Model {
  /// A glTF document without buffers, buffer views or accessors.
  Json root;
  /// What the document's accessor indices mean. Those that nothing uses are not written.
  std::vector<Accessor> accessors;
  /// Accessors and views that an unknown extension may name, and so must keep their indices.
  std::set<size_t> pinned_accessors;
  std::map<size_t, KeptView> pinned_views;
  /// By image index, those that stay in the GLB because Texture does not read their format.
  std::map<size_t, Bytes> kept_images;
  /// By image index and use, the parts that embedded images have become.
  std::map<size_t, std::map<std::string, Guid>> part_guids;
  std::vector<JobDiagnostic> warnings;

  /// Returns the accessor's index.
  size_t Add(Accessor accessor) {
    accessors.push_back(std::move(accessor));
    return accessors.size() - 1;
  }
};

/// Of whole triangles, which have positions.
bool IsTriangleList(const Model& model, const Json& primitive);
int64_t TrianglesOf(const Model& model, const Json& primitive);
/// Whether the order of its triangles shows.
bool IsBlended(const Model& model, const Json& primitive);
/// The longest side of its box.
double SizeOfMesh(const Model& model, const Json& mesh);

}  // namespace databuild::model
