#include "builders/model/obj_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "builders/job_source.h"
#include "builders/model/json_tree.h"
#include "builders/model/obj_materials.h"
#include "builders/model/obj_origins.h"
#include "builders/model/obj_parser.h"
#include "builders/model/polygon.h"

namespace databuild::model {
namespace {

// A normal this close to length 1 is kept digit for digit.
constexpr double kUnitTolerance = 0.0005;

// The elements of one primitive.
struct Batch {
  std::optional<ObjMaterials::Used> material;
  Vector3 origin{};
  std::vector<ObjElement> elements;
};

// The primitives of one node, by material (-1 for none) and mode.
using Batches = std::map<std::pair<int64_t, uint8_t>, Batch>;

struct Vertices {
  std::vector<float> positions;
  std::vector<float> normals;
  std::vector<float> texcoords;
  std::vector<float> colors;
};

Vector3 VectorAt(const std::vector<float>& values, int index) {
  const float* first = &values[size_t{3} * index];
  return {first[0], first[1], first[2]};
}

double Length(const Vector3& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

// Corner numbers, in the order that the element's glTF mode wants them.
std::vector<uint32_t> DrawOrder(const ObjElement& element, const std::vector<Vector3>& outline) {
  if (element.mode == kTriangles) return Triangulate(outline);
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < element.count; ++i) {
    if (element.mode == kLines && i > 1) order.push_back(i - 1);
    order.push_back(i);
  }
  return order;
}

class ObjConverter {
 public:
  ObjConverter(const ObjFile& file, Model& model)
      : file_(file), model_(model), origins_(ChooseOrigins(file)) {}

  void Convert(ObjMaterials& materials) {
    std::map<size_t, Batches> nodes;
    for (const ObjRun& run : file_.runs) {
      Batches& batches = nodes[NodeOf(run.object, run.group)];
      const Vector3 origin = OriginOf(run.object, run.group);
      std::optional<ObjMaterials::Used> material;
      if (!run.material.empty()) material = materials.Use(run.material, run.material_at);
      for (const ObjElement& element : run.elements) {
        Batch& batch =
            batches[{material ? static_cast<int64_t>(material->index) : -1, element.mode}];
        batch.material = material;
        batch.origin = origin;
        batch.elements.push_back(element);
      }
    }
    for (const auto& [node, batches] : nodes) {
      Json mesh = Json::Object();
      if (const Json* name = Node(node).Find("name")) mesh.Add("name", *name);
      for (const auto& [key, batch] : batches) Append(mesh, "primitives", Primitive(batch));
      const size_t index = Append(model_.root, "meshes", std::move(mesh));
      Node(node).Add("mesh", index);
    }
    model_.root.Add("scene", 0);
    Append(model_.root, "scenes", std::move(scene_));
  }

 private:
  Json& Node(size_t index) { return Member(model_.root, "nodes").items[index]; }

  Vector3 OriginOf(const std::string& object, const std::string& group) const {
    const auto found = origins_.find({object, group});
    return found != origins_.end() ? found->second : Vector3{};
  }

  // A group is a child of its object, where the file has both.
  size_t NodeOf(const std::string& object, const std::string& group) {
    if (const auto found = nodes_.find({object, group}); found != nodes_.end()) {
      return found->second;
    }
    const bool has_parent = !object.empty() && !group.empty();
    const size_t parent = has_parent ? NodeOf(object, "") : 0;
    const std::string& name = group.empty() ? object : group;
    const size_t node = Append(model_.root, "nodes", Json::Object());
    if (!name.empty()) Node(node).Add("name", name);
    Vector3 offset = OriginOf(object, group);
    if (has_parent)
      std::ranges::transform(offset, OriginOf(object, ""), offset.begin(), std::minus());
    if (offset != Vector3{}) {
      Node(node).Add("translation", Json::Array().Push(offset[0]).Push(offset[1]).Push(offset[2]));
    }
    Append(has_parent ? Node(parent) : scene_, has_parent ? "children" : "nodes", node);
    return nodes_[{object, group}] = node;
  }

  // As it is stored: from `origin`, in floats.
  std::vector<Vector3> Outline(const ObjElement& element, const Vector3& origin) const {
    std::vector<Vector3> outline;
    outline.reserve(element.count);
    for (const ObjCorner& corner : file_.CornersOf(element)) {
      const double* position = &file_.positions[size_t{3} * corner.position];
      Vector3& stored = outline.emplace_back();
      for (size_t axis = 0; axis < 3; ++axis) {
        stored[axis] = static_cast<float>(position[axis] - origin[axis]);
      }
    }
    return outline;
  }

  Json Primitive(const Batch& batch) {
    const uint8_t mode = batch.elements.front().mode;
    bool has_normals = false;
    bool has_texcoords = batch.material && batch.material->textured;
    for (const ObjElement& element : batch.elements) {
      for (const ObjCorner& corner : file_.CornersOf(element)) {
        // Without normals glTF shades flat, which is right unless faces are marked smooth.
        has_normals |= mode == kTriangles && (corner.normal >= 0 || element.smoothing_group != 0);
        has_texcoords |= corner.texcoord >= 0;
      }
    }
    // Exact for triangles. Growing a list copies it, and touches twice the memory.
    const size_t likely = batch.elements.size() * 3;
    Vertices vertices;
    vertices.positions.reserve(likely * 3);
    vertices.normals.reserve(has_normals ? likely * 3 : 0);
    vertices.texcoords.reserve(has_texcoords ? likely * 2 : 0);
    for (const ObjElement& element : batch.elements) {
      const std::vector<Vector3> outline = Outline(element, batch.origin);
      const Vector3 face_normal = AreaNormal(outline);
      for (const uint32_t number : DrawOrder(element, outline)) {
        const ObjCorner& corner = file_.CornersOf(element)[number];
        for (const double value : outline[number]) {
          vertices.positions.push_back(static_cast<float>(value));
        }
        if (!file_.colors.empty()) AddColor(corner, vertices);
        if (has_normals) AddNormal(corner, element.smoothing_group, face_normal, vertices);
        if (has_texcoords) AddTexcoord(corner, vertices);
      }
    }
    Json attributes = Json::Object();
    const auto add = [&](const char* name, std::vector<float>& values, size_t width) {
      if (!values.empty())
        attributes.Add(name, model_.Add(Accessor::OfFloats(std::exchange(values, {}), width)));
    };
    add("POSITION", vertices.positions, 3);
    add("NORMAL", vertices.normals, 3);
    add("TEXCOORD_0", vertices.texcoords, 2);
    add("COLOR_0", vertices.colors, 3);
    Json primitive = Json::Object().Add("attributes", std::move(attributes)).Add("mode", mode);
    if (batch.material) primitive.Add("material", batch.material->index);
    return primitive;
  }

  void AddColor(const ObjCorner& corner, Vertices& vertices) const {
    const float* color = &file_.colors[size_t{3} * corner.position];
    vertices.colors.insert(vertices.colors.end(), color, color + 3);
  }

  void AddTexcoord(const ObjCorner& corner, Vertices& vertices) const {
    constexpr float kOrigin[] = {0, 0};
    const float* uv = corner.texcoord < 0 ? kOrigin : &file_.texcoords[size_t{2} * corner.texcoord];
    // V runs upwards in OBJ, and downwards in glTF.
    vertices.texcoords.push_back(uv[0]);
    vertices.texcoords.push_back(1 - uv[1]);
  }

  void AddNormal(const ObjCorner& corner, uint32_t group, const Vector3& face, Vertices& vertices) {
    Vector3 normal = corner.normal >= 0 ? VectorAt(file_.normals, corner.normal) : Vector3{};
    const bool is_unit = std::abs(Length(normal) - 1) < kUnitTolerance;
    if (Length(normal) == 0 && group != 0) normal = SmoothNormal(corner.position, group);
    if (Length(normal) == 0) normal = face;
    if (Length(normal) == 0) normal = {0, 1, 0};
    const double length = is_unit ? 1 : Length(normal);
    for (const double value : normal)
      vertices.normals.push_back(static_cast<float>(value / length));
  }

  // The sum of the faces of a smoothing group around a position, weighted by area.
  Vector3 SmoothNormal(int position, uint32_t group) {
    if (smooth_normals_.empty()) {
      for (const ObjRun& run : file_.runs) {
        const Vector3 origin = OriginOf(run.object, run.group);
        for (const ObjElement& element : run.elements) AddToSmoothNormals(element, origin);
      }
    }
    return smooth_normals_[{position, group}];
  }

  void AddToSmoothNormals(const ObjElement& element, const Vector3& origin) {
    if (element.mode != kTriangles || element.smoothing_group == 0) return;
    const Vector3 face = AreaNormal(Outline(element, origin));
    for (const ObjCorner& corner : file_.CornersOf(element)) {
      Vector3& sum = smooth_normals_[{corner.position, element.smoothing_group}];
      std::ranges::transform(sum, face, sum.begin(), std::plus());
    }
  }

  const ObjFile& file_;
  Model& model_;
  const std::map<ObjNode, Vector3> origins_;
  Json scene_ = Json::Object();
  std::map<ObjNode, size_t> nodes_;
  std::map<std::pair<int, uint32_t>, Vector3> smooth_normals_;
};

}  // namespace

Result<Model> ReadObj(const Job& job) {
  DB_ASSIGN(const ObjFile file, ParseObj(SourceBytes(job)));
  ForgetSource(job);
  Model model{.root = Json::Object()};
  model.root.Add("asset", Json::Object().Add("version", "2.0").Add("generator", "DataBuild"));
  ObjMaterials materials(job, model);
  for (const auto& [name, at] : file.libraries) DB_TRY(materials.AddLibrary(name, at));
  if (const std::optional<ObjName>& name = file.foreign_name) {
    model.warnings.push_back({NotUtf8(name->text, "the model's names lose letters", name->at)});
  }
  ObjConverter(file, model).Convert(materials);
  return model;
}

}  // namespace databuild::model
