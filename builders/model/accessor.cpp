#include "builders/model/accessor.h"

#include <algorithm>
#include <cmath>

#include "builders/model/glb.h"
#include "builders/model/json_tree.h"

namespace databuild::model {

std::optional<ElementType> ElementType::Parse(const Json& component, std::string_view type) {
  const uint64_t number = component.AsUint().value_or(0);
  constexpr uint64_t kInt32 = 5124;  // In OpenGL's sequence, but not in glTF.
  if (number < static_cast<uint64_t>(Component::kInt8) ||
      number > static_cast<uint64_t>(Component::kFloat) || number == kInt32) {
    return std::nullopt;
  }
  ElementType parsed{.component = static_cast<Component>(number)};
  if (type == "SCALAR") return parsed;
  if (type.size() != 4 || type[3] < '2' || type[3] > '4') return std::nullopt;
  parsed.rows = type[3] - '0';
  if (type.starts_with("VEC")) return parsed;
  parsed.columns = parsed.rows;
  return type.starts_with("MAT") ? std::optional(parsed) : std::nullopt;
}

size_t ElementType::component_size() const {
  if (component <= Component::kUint8) return 1;
  return component <= Component::kUint16 ? 2 : 4;
}

size_t ElementType::size() const { return columns == 1 ? rows * component_size() : stride(); }

size_t ElementType::stride() const { return columns * AlignTo4(rows * component_size()); }

bool ElementType::is_index() const {
  return rows == 1 && (component == Component::kUint8 || component == Component::kUint16 ||
                       component == Component::kUint32);
}

Accessor Accessor::Of(ElementType type) {
  Accessor accessor{.json = Json::Object(), .type = type};
  accessor.json.Add("componentType", static_cast<int>(type.component));
  const std::string shape = (type.columns > 1 ? "MAT" : "VEC") + std::to_string(type.rows);
  accessor.json.Add("type", type.rows == 1 ? "SCALAR" : shape);
  return accessor;
}

Accessor Accessor::OfFloats(std::span<const float> values, size_t per_element) {
  Accessor accessor = Of({.rows = per_element});
  accessor.data.assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return accessor;
}

Accessor Accessor::OfIndices(std::span<const uint32_t> indices, Json like) {
  // 65535 restarts a primitive, so it is no 16-bit index.
  const bool fits = std::ranges::all_of(indices, [](uint32_t index) { return index < 0xFFFF; });
  Accessor accessor{.json = std::move(like),
                    .type = {.component = fits ? Component::kUint16 : Component::kUint32}};
  Member(accessor.json, "componentType") = static_cast<int>(accessor.type.component);
  Member(accessor.json, "type") = "SCALAR";
  accessor.data.assign(reinterpret_cast<const char*>(indices.data()), indices.size_bytes());
  return accessor;
}

double Accessor::Value(size_t element, size_t component) const {
  const size_t stride = type.stride();
  const size_t offset = element * stride + component / type.rows * (stride / type.columns) +
                        component % type.rows * type.component_size();
  switch (type.component) {
    case Component::kInt8:
      return LoadRaw<int8_t>(data, offset);
    case Component::kUint8:
      return LoadRaw<uint8_t>(data, offset);
    case Component::kInt16:
      return LoadRaw<int16_t>(data, offset);
    case Component::kUint16:
      return LoadRaw<uint16_t>(data, offset);
    case Component::kUint32:
      return LoadRaw<uint32_t>(data, offset);
    case Component::kFloat:
      break;
  }
  return LoadRaw<float>(data, offset);
}

bool Accessor::IsFinite() const {
  for (size_t at = 0; type.component == Component::kFloat && at < data.size();
       at += sizeof(float)) {
    if (!std::isfinite(LoadRaw<float>(data, at))) return false;
  }
  return true;
}

std::vector<uint32_t> Accessor::Indices() const {
  // Padding has already widened every index to 32 bits.
  std::vector<uint32_t> indices(count());
  std::memcpy(indices.data(), data.data(), data.size());
  return indices;
}

}  // namespace databuild::model
