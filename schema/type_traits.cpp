#include "schema/type_traits.h"

#include <limits>

namespace databuild::schema::traits {
namespace {

// Aliases come after the words that they stand for.
constexpr std::pair<std::string_view, Kind> kWords[] = {
    {"bool", Kind::kBool},       {"int8", Kind::kInt8},         {"int16", Kind::kInt16},
    {"int32", Kind::kInt32},     {"int64", Kind::kInt64},       {"uint8", Kind::kUint8},
    {"uint16", Kind::kUint16},   {"uint32", Kind::kUint32},     {"uint64", Kind::kUint64},
    {"float32", Kind::kFloat32}, {"float64", Kind::kFloat64},   {"string", Kind::kString},
    {"vec2", Kind::kVec2},       {"vec3", Kind::kVec3},         {"vec4", Kind::kVec4},
    {"quat", Kind::kQuat},       {"mat3", Kind::kMat3},         {"mat4", Kind::kMat4},
    {"color", Kind::kColor},     {"optional", Kind::kOptional}, {"array", Kind::kArray},
    {"set", Kind::kSet},         {"map", Kind::kMap},           {"ref", Kind::kRef},
    {"weakref", Kind::kWeakRef}, {"colour", Kind::kColor},      {"int", Kind::kInt32},
    {"uint", Kind::kUint32},     {"float", Kind::kFloat32},     {"double", Kind::kFloat64}};

template <typename T>
constexpr IntegerLimits kLimits{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

}  // namespace

size_t FloatCount(Kind kind) {
  constexpr size_t kCounts[] = {2, 3, 4, 4, 9, 16, 4};
  if (kind < Kind::kVec2 || kind > Kind::kColor) return 0;
  return kCounts[static_cast<int>(kind) - static_cast<int>(Kind::kVec2)];
}

IntegerLimits LimitsOf(Kind integer) {
  constexpr IntegerLimits kAll[] = {kLimits<int8_t>,   kLimits<int16_t>, kLimits<int32_t>,
                                    kLimits<int64_t>,  kLimits<uint8_t>, kLimits<uint16_t>,
                                    kLimits<uint32_t>, kLimits<uint64_t>};
  return kAll[static_cast<int>(integer) - static_cast<int>(Kind::kInt8)];
}

std::optional<Kind> KindNamed(std::string_view word) {
  for (const auto& [name, kind] : kWords) {
    if (name == word) return kind;
  }
  return std::nullopt;
}

std::vector<std::string> KindWords() {
  std::vector<std::string> words;
  for (const auto& word : kWords) words.emplace_back(word.first);
  return words;
}

std::string_view WordFor(Kind kind) {
  for (const auto& [name, named] : kWords) {
    if (named == kind) return name;
  }
  return "";
}

const Type& Innermost(const Type& type) {
  return type.arguments.empty() ? type : Innermost(type.arguments.back());
}

std::string_view ShortName(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::vector<uint32_t> Family(const Schema& schema, uint32_t declared) {
  std::vector<uint32_t> family = schema.classes[declared].descendants;
  family.insert(family.begin(), declared);
  return family;
}

std::optional<uint32_t> FindInFamily(const Schema& schema, uint32_t declared,
                                     std::string_view name) {
  std::vector<uint32_t> current, former;
  const auto fits = [&](std::string_view full) { return full == name || ShortName(full) == name; };
  for (const uint32_t index : Family(schema, declared)) {
    const Class& candidate = schema.classes[index];
    if (candidate.name == name) return index;
    if (fits(candidate.name)) current.push_back(index);
    if (std::ranges::any_of(candidate.former_names, fits)) former.push_back(index);
  }
  const std::vector<uint32_t>& found = current.empty() ? former : current;
  if (found.size() != 1) return std::nullopt;
  return found.front();
}

const Class& ClassOf(const Schema& schema, uint32_t declared, const Json& canonical) {
  for (const uint32_t index : schema.classes[declared].descendants) {
    if (schema.classes[index].name == canonical.members.front().value.text) {
      return schema.classes[index];
    }
  }
  return schema.classes[declared];
}

}  // namespace databuild::schema::traits
