#pragma once
#include <cstdint>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <string_view>
#include <vector>

namespace viewer {

struct Vertex {
  glm::vec3 position;
  glm::vec2 uv;
};

/// Triangles of one material, with their nodes' transforms applied.
struct Surface {
  std::vector<Vertex> corners;
  glm::vec4 color{1};
  /// The GUID of the base colour's texture, or 0.
  uint64_t texture = 0;
};

/// The triangle lists of a compiled model's scene, fitted into the unit sphere. Throws for bytes
/// that are not a GLB.
std::vector<Surface> ReadModel(std::string_view glb);

}  // namespace viewer
