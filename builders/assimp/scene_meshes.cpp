#include "builders/assimp/scene_meshes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "builders/assimp/scene_materials.h"
#include "builders/assimp/scene_skin.h"
#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/polygon.h"

namespace databuild::model {
namespace {

constexpr Loss kInBetween = {"a blend shape's in-between shapes are left out",
                             "make each a blend shape of its own"};
constexpr Loss kMisfitShape = {"a blend shape that does not fit its mesh has no effect",
                               "give it the mesh's faces"};

bool IsUnit(const Vector& vector) { return std::abs(vector.Length() - 1) < 1e-6; }

// The vertices that a mesh's faces draw, by glTF's mode.
Result<std::map<uint64_t, std::vector<unsigned>>> DrawnVertices(const aiMesh& mesh, bool mirrors) {
  std::map<uint64_t, std::vector<unsigned>> drawn;
  std::vector<Vector3> outline;
  for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
    const std::span corners(face.mIndices, face.mNumIndices);
    if (corners.size() > kMaxPolygonCorners)
      return TooLarge(fmt::format("a face may have {} corners", kMaxPolygonCorners));
    outline.clear();
    for (const unsigned corner : corners) {
      if (corner >= mesh.mNumVertices) return Invalid("a face names a vertex that does not exist");
      const aiVector3D& point = mesh.mVertices[corner];
      outline.push_back({point.x, point.y, point.z});
    }
    if (corners.size() < 3) {
      for (const unsigned corner : corners)
        drawn[corners.size() == 1 ? kPoints : kLines].push_back(corner);
      continue;
    }
    std::vector<uint32_t> order = Triangulate(outline);
    if (mirrors) std::ranges::reverse(order);
    for (const uint32_t number : order) drawn[kTriangles].push_back(corners[number]);
  }
  return drawn;
}

class MeshConverter {
 public:
  MeshConverter(Conversion& conversion, const NodeTree& tree)
      : conversion_(conversion), model_(conversion.model), tree_(tree), materials_(conversion) {}

  Result<MorphedNodes> Run() {
    MorphedNodes morphed;
    for (size_t node = 0; node < tree_.nodes().size(); ++node) {
      const SceneNode& own = tree_.nodes()[node];
      const std::vector<unsigned> parts(own.source->mMeshes,
                                        own.source->mMeshes + own.source->mNumMeshes);
      Made made;
      if (const auto shared = instanced_.find(parts); shared != instanced_.end()) {
        made = shared->second;
      } else {
        DB_ASSIGN(made, Convert(node, parts));
        if (!made.skin) instanced_[parts] = made;
      }
      if (!made.mesh) continue;
      // A skin has the geometric transform in its matrices.
      const size_t holder = made.skin || own.geometric == Matrix() ? node : AddGeometryNode(node);
      Json& json = model_.root.At("nodes").items[holder].Add("mesh", *made.mesh);
      if (made.skin) json.Add("skin", *made.skin);
      if (made.targets > 0) morphed[node] = {holder, made.targets};
    }
    return morphed;
  }

 private:
  struct Made {
    std::optional<size_t> mesh;
    std::optional<size_t> skin;
    size_t targets = 0;
  };
  using Shapes = std::vector<const aiAnimMesh*>;

  size_t AddGeometryNode(size_t parent) {
    const SceneNode& own = tree_.nodes()[parent];
    Json json = Json::Object().Add("name", TextOf(own.source->mName) + "_geometry");
    Pose::Of(conversion_.Transform(own.geometric)).WriteTo(json);
    const size_t node = Append(model_.root, "nodes", std::move(json));
    Append(model_.root.At("nodes").items[parent], "children", node);
    return node;
  }

  // In-between shapes come before the whole one, under its name. Assimp gives any other weight 1.
  Shapes ShapesOf(const aiMesh& mesh) {
    Shapes shapes;
    for (const aiAnimMesh* shape : std::span(mesh.mAnimMeshes, mesh.mNumAnimMeshes)) {
      if (conversion_.is_fbx && !shapes.empty() && shapes.back()->mName == shape->mName &&
          shape->mWeight != 1) {
        conversion_.Drop(kInBetween, TextOf(shape->mName));
        shapes.pop_back();
      }
      shapes.push_back(shape);
    }
    return shapes;
  }

  Result<Made> Convert(size_t node, const std::vector<unsigned>& parts) {
    const aiScene& scene = conversion_.scene;
    std::optional<SceneSkin> skin;
    Shapes named;
    for (const unsigned part : parts) {
      if (part >= scene.mNumMeshes || scene.mMeshes[part]->mMaterialIndex >= scene.mNumMaterials)
        return Invalid("a node names a mesh or a material that does not exist");
      if (scene.mMeshes[part]->HasBones() && !skin) skin.emplace(conversion_, tree_, node);
      if (Shapes own = ShapesOf(*scene.mMeshes[part]); own.size() > named.size()) named = own;
    }
    Json json = Json::Object();
    for (const unsigned part : parts) {
      const aiMesh& mesh = *scene.mMeshes[part];
      json.Set("name", TextOf(mesh.mName));
      // Every primitive of a mesh must have as many targets.
      Shapes shapes = ShapesOf(mesh);
      shapes.resize(named.size());
      DB_ASSIGN(const auto drawn, DrawnVertices(mesh, conversion_.Mirrors()));
      for (const auto& [mode, vertices] : drawn) {
        Json primitive = Primitive(mesh, mode, vertices, shapes);
        if (skin) skin->AddAttributes(mesh, vertices, primitive.At("attributes"));
        Append(json, "primitives", std::move(primitive));
      }
    }
    if (json["primitives"].is_null()) return Made{};
    for (const aiAnimMesh* shape : named)
      Append(Member(json, "extras", Json::Object()), "targetNames", TextOf(shape->mName));
    return Made{Append(model_.root, "meshes", std::move(json)),
                skin ? std::optional(skin->Write()) : std::nullopt, named.size()};
  }

  size_t Add(const std::vector<float>& values, size_t width) {
    return model_.Add(Accessor::OfFloats(values, width));
  }

  Json Primitive(const aiMesh& mesh, uint64_t mode, std::span<const unsigned> vertices,
                 const Shapes& shapes) {
    const SceneMaterials::Used material = materials_.Use(mesh.mMaterialIndex);
    std::vector<float> values;
    for (const unsigned i : vertices) AppendFloats(values, conversion_.Point(mesh.mVertices[i]));
    Json attributes = Json::Object().Add("POSITION", Add(values, 3));
    const bool has_normals = mode == kTriangles && mesh.HasNormals();
    if (has_normals) AddNormals(mesh, vertices, attributes);
    AddSets(mesh, vertices, material.uv_sets, attributes);
    Json primitive = Json::Object()
                         .Add("attributes", std::move(attributes))
                         .Add("mode", mode)
                         .Add("material", material.index);
    for (const aiAnimMesh* shape : shapes)
      Append(primitive, "targets", Target(mesh, shape, vertices, has_normals));
    return primitive;
  }

  void AddNormals(const aiMesh& mesh, std::span<const unsigned> vertices, Json& attributes) {
    std::vector<float> normals;
    std::vector<float> tangents;
    bool has_tangents = mesh.HasTangentsAndBitangents();
    for (size_t i = 0; i < vertices.size(); ++i) {
      Vector normal = conversion_.Direction(mesh.mNormals[vertices[i]]);
      if (!IsUnit(normal)) {
        const auto corner = [&](size_t n) {
          return conversion_.Point(mesh.mVertices[vertices[i - i % 3 + n]]);
        };
        normal = ((corner(1) - corner(0)) ^ (corner(2) - corner(0))).NormalizeSafe();
      }
      if (!IsUnit(normal)) normal = {0, 1, 0};
      AppendFloats(normals, normal);
      if (!has_tangents) continue;
      const Vector tangent = conversion_.Direction(mesh.mTangents[vertices[i]]);
      const Vector bitangent = conversion_.Direction(mesh.mBitangents[vertices[i]]);
      // A loader computes them where they are absent.
      has_tangents = IsUnit(tangent);
      AppendFloats(tangents, tangent);
      tangents.push_back((normal ^ tangent) * bitangent < 0 ? -1 : 1);
    }
    attributes.Add("NORMAL", Add(normals, 3));
    if (has_tangents) attributes.Add("TANGENT", Add(tangents, 4));
  }

  void AddSets(const aiMesh& mesh, std::span<const unsigned> vertices, unsigned needed_uvs,
               Json& attributes) {
    const auto finite = [](float value) { return std::isfinite(value) ? value : 0; };
    for (unsigned set = 0; set < needed_uvs || mesh.HasTextureCoords(set); ++set) {
      std::vector<float> values;
      for (const unsigned i : vertices) {
        const aiVector3D uv =
            mesh.HasTextureCoords(set) ? mesh.mTextureCoords[set][i] : aiVector3D();
        values.insert(values.end(), {finite(uv.x), 1 - finite(uv.y)});
      }
      attributes.Add(fmt::format("TEXCOORD_{}", set), Add(values, 2));
    }
    for (unsigned set = 0; mesh.HasVertexColors(set); ++set) {
      std::vector<float> values;
      for (const unsigned i : vertices) {
        for (unsigned channel = 0; channel < 4; ++channel)
          values.push_back(std::clamp(finite(mesh.mColors[set][i][channel]), 0.0F, 1.0F));
      }
      attributes.Add(fmt::format("COLOR_{}", set), Add(values, 4));
    }
  }

  Json Target(const aiMesh& mesh, const aiAnimMesh* shape, std::span<const unsigned> vertices,
              bool has_normals) {
    if (shape != nullptr && (shape->mNumVertices != mesh.mNumVertices || !shape->HasPositions())) {
      conversion_.Drop(kMisfitShape, TextOf(shape->mName));
      shape = nullptr;
    }
    const bool is_relative = mesh.mMethod == aiMorphingMethod_MORPH_RELATIVE;
    std::vector<float> moves;
    std::vector<float> turns;
    for (const unsigned i : vertices) {
      Vector move;
      Vector turn;
      if (shape != nullptr)
        move = shape->mVertices[i] - (is_relative ? aiVector3D() : mesh.mVertices[i]);
      if (shape != nullptr && has_normals && shape->HasNormals() && !is_relative)
        turn = conversion_.Direction(shape->mNormals[i]) - conversion_.Direction(mesh.mNormals[i]);
      AppendFloats(moves, conversion_.Point(move));
      // Assimp's rounding would make every vertex part of the shape.
      AppendFloats(turns, turn.Length() > 1e-5 ? turn : Vector());
    }
    Json target = Json::Object().Add("POSITION", Add(moves, 3));
    if (has_normals) target.Add("NORMAL", Add(turns, 3));
    // The writer keeps it so only where that is smaller.
    for (const JsonMember& member : target.members)
      model_.accessors[IndexOf(member.value)].json.Add("sparse", Json::Object());
    return target;
  }

  Conversion& conversion_;
  Model& model_;
  const NodeTree& tree_;
  SceneMaterials materials_;
  /// By Assimp's meshes, which have one material each.
  std::map<std::vector<unsigned>, Made> instanced_;
};

}  // namespace

Result<MorphedNodes> ConvertMeshes(Conversion& conversion, const NodeTree& tree) {
  return MeshConverter(conversion, tree).Run();
}

}  // namespace databuild::model
