// The module's entry point: see builders/model/draco_meshes.h.
#include <draco/compression/decode.h>

#include "builders/model/draco_meshes.h"
#include "builders/model/errors.h"
#include "core/platform/host.h"

namespace databuild::model {
namespace {

template <typename T>
bool ReadAs(const draco::PointAttribute& attribute, uint32_t points, Accessor& accessor) {
  const size_t stride = accessor.type.stride();
  accessor.data.assign(points * stride, '\0');
  std::array<T, 4> element{};
  for (uint32_t i = 0; i < points; ++i) {
    const draco::AttributeValueIndex value = attribute.mapped_index(draco::PointIndex(i));
    if (value.value() >= attribute.size() ||
        !attribute.ConvertValue(value, static_cast<int8_t>(accessor.type.rows), element.data()))
      return false;
    std::memcpy(&accessor.data[i * stride], element.data(), accessor.type.size());
  }
  return true;
}

bool ReadAttribute(const draco::PointAttribute& attribute, uint32_t points, Accessor& accessor) {
  switch (accessor.type.component) {
    case Component::kInt8:
      return ReadAs<int8_t>(attribute, points, accessor);
    case Component::kUint8:
      return ReadAs<uint8_t>(attribute, points, accessor);
    case Component::kInt16:
      return ReadAs<int16_t>(attribute, points, accessor);
    case Component::kUint16:
      return ReadAs<uint16_t>(attribute, points, accessor);
    case Component::kUint32:
      return ReadAs<uint32_t>(attribute, points, accessor);
    case Component::kFloat:
      break;
  }
  return ReadAs<float>(attribute, points, accessor);
}

Status DecodeDraco(ByteView bytes, DracoMesh& wanted) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  const auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!decoded.ok())
    return Invalid("a Draco mesh is damaged: " + decoded.status().error_msg_string());
  const draco::Mesh& mesh = *decoded.value();
  if (mesh.num_faces() == 0) return Invalid("a Draco mesh has no faces");
  for (uint32_t face = 0; face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& point : mesh.face(draco::FaceIndex(face)))
      wanted.indices.push_back(point.value());
  }
  for (auto& [id, accessor] : wanted.attributes) {
    const draco::PointAttribute* attribute = mesh.GetAttributeByUniqueId(id);
    if (attribute == nullptr || accessor.type.columns != 1 ||
        !ReadAttribute(*attribute, mesh.num_points(), accessor))
      return Invalid("a Draco mesh lacks an attribute that its primitive names");
  }
  return {};
}

}  // namespace

DATABUILD_EXPORT void DataBuildDecodeDraco(ByteView bytes, DracoMesh& mesh, Status& outcome) {
  outcome = DecodeDraco(bytes, mesh);
}

}  // namespace databuild::model
