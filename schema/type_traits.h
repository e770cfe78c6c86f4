// Facts about types, for the code that reads, checks and describes values.
#pragma once
#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/schema.h"

namespace databuild::schema::traits {

inline bool IsInteger(Kind kind) { return kind >= Kind::kInt8 && kind <= Kind::kUint64; }
inline bool IsFloat(Kind kind) { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }
inline bool IsReference(Kind kind) { return kind == Kind::kRef || kind == Kind::kWeakRef; }
/// How many floats a vector, quaternion, matrix or colour has. 0 for other kinds.
size_t FloatCount(Kind kind);

struct IntegerLimits {
  int64_t min = 0;
  uint64_t max = 0;
};
IntegerLimits LimitsOf(Kind integer);

/// The kind that a word of the language, or an alias, stands for.
std::optional<Kind> KindNamed(std::string_view word);
std::vector<std::string> KindWords();
std::string_view WordFor(Kind kind);

/// What is left of a type without its optionals and containers; of a map, its values.
const Type& Innermost(const Type& type);
/// A name without its namespace.
std::string_view ShortName(std::string_view name);

/// The field or enum value that has this name, or once had. Null when there is none.
template <typename T>
const T* FindNamed(const std::vector<T>& all, std::string_view name) {
  for (const T& one : all) {
    if (one.name == name) return &one;
  }
  for (const T& one : all) {
    if (std::ranges::find(one.former_names, name) != one.former_names.end()) return &one;
  }
  return nullptr;
}

template <typename T>
std::vector<std::string> NamesOf(const std::vector<T>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const T& one : all) names.push_back(one.name);
  return names;
}

/// A class and its descendants.
std::vector<uint32_t> Family(const Schema& schema, uint32_t declared);
/// The member of that family that a `$type` names: in full, by a former name, or without its
/// namespace when only one fits.
std::optional<uint32_t> FindInFamily(const Schema& schema, uint32_t declared,
                                     std::string_view name);
/// The class of a canonical value.
const Class& ClassOf(const Schema& schema, uint32_t declared, const Json& canonical);

inline Type RootType(const AssetType& asset) { return {Kind::kClass, asset.root_class}; }

}  // namespace databuild::schema::traits
