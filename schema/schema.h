// A project's declared types, resolved and checked. docs/schemas.md describes the language.
//
// Between an instance's text and Structured Binary, a value is *canonical JSON*:
//   bool, integers, floats, string   as themselves; a float32 has the shortest digits that keep it
//   enum; flags                      its name; an array of names, in order of value
//   class                            an object with every field, base classes' first, in declared
//                                    order; a polymorphic one starts with "$type": its full name
//   union                            an object with one member, named for the alternative
//   optional                         null, or the value
//   array; set                       an array; a sorted one without repeats
//   map                              an object sorted by key; an integer key is written in decimal
//   vecN, quat, matN, color          a flat array of float32; a matrix by columns, a colour as RGBA
//   ref, weakref                     null, or the GUID as "0x" and 16 digits
// Sets and maps sort strings by their bytes, integers and enums by value, and references by GUID.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/guid.h"
#include "core/json.h"
#include "core/requirement.h"

namespace databuild::schema {

/// How deep values may nest, in instances and in compiled data.
inline constexpr int kMaxValueDepth = 64;

enum class Kind : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat32,
  kFloat64,
  kString,
  kVec2,
  kVec3,
  kVec4,
  kQuat,
  kMat3,
  kMat4,
  kColor,
  kEnum,
  kFlags,
  kClass,
  kUnion,
  kOptional,
  kArray,
  kSet,
  kMap,
  kRef,
  kWeakRef,
};

struct Type {
  Kind kind = Kind::kBool;
  /// An index in Schema::enums (for flags too), ::classes or ::unions.
  uint32_t declaration = 0;
  /// The asset type that a reference names.
  std::string asset;
  /// The element of an optional, array or set; a map's key and value. A key is a string, an
  /// integer or an enum, and a set may hold those or strong references.
  std::vector<Type> arguments;
};

/// Where something was declared, and what was said about it for people.
struct Declaration {
  /// For a top-level declaration, with its namespace: "game.Item".
  std::string name;
  std::vector<std::string> former_names;
  std::string description;
  std::string owner;
  /// From the project's folder.
  std::string file;
  Position at;
};

struct EnumValue : Declaration {
  /// For flags, a mask. An enum's fits an int32.
  int64_t value = 0;
};

struct Enum : Declaration {
  bool is_flags = false;
  /// In declared order. Never empty.
  std::vector<EnumValue> values;
};

enum class Scope : uint8_t { kAll, kEditor, kServer };

struct Field : Declaration {
  Type type;
  Scope scope = Scope::kAll;
  /// Canonical, and always filled in: the declared default, or else the type's. That is zero, "",
  /// empty, null, the first enum value, the first alternative's default, a class's own defaults,
  /// the identity for a quaternion or matrix, and opaque white for a colour.
  Json default_value;

  bool required = false;
  /// Its strings are words that the leak gate must not find outside the asset's package.
  bool secret = false;
  /// Numbers as written, or null for no bound. `range` bounds each number in the field, and
  /// `length` its characters or items.
  Json range_min, range_max;
  std::optional<uint64_t> length_min, length_max;
  /// On each asset that the field refers to.
  std::vector<Requirement> requirements;
};

struct Class : Declaration {
  std::optional<uint32_t> base;
  /// Its bases' fields, and then its own.
  std::vector<Field> fields;
  size_t inherited_fields = 0;
  /// Every class that derives from it, at any depth, in name order. A value whose declared class
  /// has any is polymorphic. A class contains itself only through an optional or a container.
  std::vector<uint32_t> descendants;
};

struct Union : Declaration {
  /// Never empty.
  std::vector<Field> alternatives;
};

/// `package;`, or `package ships FIELD key FIELD;`, makes a package of each asset of a type.
struct PackageFields {
  /// Names of string fields of the root class, or empty.
  std::string ships;
  std::string key;
};

struct AssetType : Declaration {
  /// `name` without its namespace. It is the type's name in GUID lists, references and file names.
  std::string short_name;
  TypeId id = 0;
  uint32_t root_class = 0;
  /// Any of "platform", "region" and "locale".
  std::vector<std::string> specializes;
  std::vector<std::string> depends_on;
  std::optional<PackageFields> package;
};

struct Schema {
  std::vector<Enum> enums;
  std::vector<Class> classes;
  std::vector<Union> unions;
  std::vector<AssetType> assets;
};

}  // namespace databuild::schema
