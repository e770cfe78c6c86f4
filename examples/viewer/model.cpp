#include "model.h"

#include <tiny_gltf.h>

#include <cstring>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <limits>
#include <stdexcept>

namespace viewer {
namespace {

template <typename T>
double Component(const unsigned char* at, bool normalized) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return normalized ? static_cast<double>(value) / std::numeric_limits<T>::max() : value;
}

double Component(int type, const unsigned char* at, bool normalized) {
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return Component<int8_t>(at, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return Component<uint8_t>(at, normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return Component<int16_t>(at, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return Component<uint16_t>(at, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return Component<uint32_t>(at, normalized);
    default:
      return Component<float>(at, false);
  }
}

std::vector<glm::dvec4> Elements(const tinygltf::Model& model, int index) {
  const tinygltf::Accessor& accessor = model.accessors.at(index);
  if (accessor.sparse.isSparse) throw std::runtime_error("the viewer reads no sparse accessors");
  std::vector<glm::dvec4> elements(accessor.count, glm::dvec4(0));
  if (accessor.bufferView < 0) return elements;
  const tinygltf::BufferView& view = model.bufferViews.at(accessor.bufferView);
  const std::vector<unsigned char>& buffer = model.buffers.at(view.buffer).data;
  const int width = tinygltf::GetComponentSizeInBytes(accessor.componentType);
  const int components = std::min(tinygltf::GetNumComponentsInType(accessor.type), 4);
  size_t start = view.byteOffset + accessor.byteOffset;
  for (glm::dvec4& element : elements) {
    if (start + width * components > buffer.size()) throw std::runtime_error("the GLB is cut off");
    for (int i = 0; i < components; ++i)
      element[i] =
          Component(accessor.componentType, &buffer[start + i * width], accessor.normalized);
    start += accessor.ByteStride(view);
  }
  return elements;
}

glm::dmat4 TransformOf(const tinygltf::Node& node) {
  if (node.matrix.size() == 16) return glm::make_mat4(node.matrix.data());
  glm::dmat4 transform(1);
  if (node.translation.size() == 3)
    transform = glm::translate(transform, glm::make_vec3(node.translation.data()));
  if (const std::vector<double>& turn = node.rotation; turn.size() == 4)
    transform *= glm::mat4_cast(glm::dquat(turn[3], turn[0], turn[1], turn[2]));
  if (node.scale.size() == 3) transform = glm::scale(transform, glm::make_vec3(node.scale.data()));
  return transform;
}

// DataBuild leaves each image out of the GLB, and puts its Texture's GUID in `extras`.
uint64_t GuidOfTexture(const tinygltf::Model& model, int texture) {
  if (texture < 0 || model.textures.at(texture).source < 0) return 0;
  const tinygltf::Value& extras = model.images.at(model.textures[texture].source).extras;
  return extras.Has("guid") ? std::stoull(extras.Get("guid").Get<std::string>(), nullptr, 16) : 0;
}

Surface ReadSurface(const tinygltf::Model& model, const tinygltf::Primitive& primitive,
                    const glm::dmat4& transform) {
  Surface surface;
  std::vector<glm::dvec4> uvs;
  if (primitive.material >= 0) {
    const auto& material = model.materials.at(primitive.material).pbrMetallicRoughness;
    surface.color = glm::make_vec4(material.baseColorFactor.data());
    surface.texture = GuidOfTexture(model, material.baseColorTexture.index);
    const auto set =
        primitive.attributes.find("TEXCOORD_" + std::to_string(material.baseColorTexture.texCoord));
    if (set != primitive.attributes.end()) uvs = Elements(model, set->second);
  }
  const std::vector<glm::dvec4> positions = Elements(model, primitive.attributes.at("POSITION"));
  uvs.resize(positions.size(), glm::dvec4(0));
  const auto add = [&](size_t vertex) {
    surface.corners.push_back(
        {transform * glm::dvec4(glm::dvec3(positions.at(vertex)), 1), uvs[vertex]});
  };
  if (primitive.indices >= 0) {
    for (const glm::dvec4& index : Elements(model, primitive.indices))
      add(static_cast<size_t>(index.x));
  } else {
    for (size_t vertex = 0; vertex < positions.size(); ++vertex) add(vertex);
  }
  return surface;
}

void AddNode(const tinygltf::Model& model, int index, const glm::dmat4& parent,
             std::vector<Surface>& surfaces) {
  const tinygltf::Node& node = model.nodes.at(index);
  const glm::dmat4 transform = parent * TransformOf(node);
  for (const int child : node.children) AddNode(model, child, transform, surfaces);
  if (node.mesh < 0) return;
  for (const tinygltf::Primitive& primitive : model.meshes.at(node.mesh).primitives) {
    if (primitive.mode == TINYGLTF_MODE_TRIANGLES && primitive.attributes.contains("POSITION"))
      surfaces.push_back(ReadSurface(model, primitive, transform));
  }
}

void Fit(std::vector<Surface>& surfaces) {
  glm::vec3 low(std::numeric_limits<float>::max());
  glm::vec3 high = -low;
  for (const Surface& surface : surfaces) {
    for (const Vertex& corner : surface.corners) {
      low = glm::min(low, corner.position);
      high = glm::max(high, corner.position);
    }
  }
  const float radius = std::max(glm::distance(low, high) / 2, 1e-9F);
  for (Surface& surface : surfaces) {
    for (Vertex& corner : surface.corners)
      corner.position = (corner.position - (low + high) / 2.F) / radius;
  }
}

}  // namespace

std::vector<Surface> ReadModel(std::string_view glb) {
  tinygltf::TinyGLTF reader;
  // Or it would look on the disk for the images' sources.
  reader.SetFsCallbacks({});
  reader.SetImageLoader([](auto...) { return true; }, nullptr);
  tinygltf::Model model;
  std::string error;
  std::string warning;
  if (!reader.LoadBinaryFromMemory(&model, &error, &warning,
                                   reinterpret_cast<const unsigned char*>(glb.data()),
                                   static_cast<unsigned>(glb.size())))
    throw std::runtime_error("it is not a model: " + error);
  if (model.scenes.empty()) throw std::runtime_error("the model has no scene");
  std::vector<Surface> surfaces;
  for (const int node : model.scenes.at(std::max(model.defaultScene, 0)).nodes)
    AddNode(model, node, glm::dmat4(1), surfaces);
  Fit(surfaces);
  return surfaces;
}

}  // namespace viewer
