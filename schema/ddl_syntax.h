// A schema file as written, before any name in it is looked up.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "schema/schema.h"

namespace databuild::schema {

/// How deep types, namespaces and inheritance may nest.
inline constexpr int kMaxSchemaDepth = 32;

struct NameSyntax {
  /// With `.` between its parts.
  std::string text;
  Position at;
};

struct TypeSyntax {
  NameSyntax name;
  std::vector<TypeSyntax> arguments;
};

struct AnnotationSyntax {
  NameSyntax name;
  std::vector<Json> arguments;
};

/// A field, a union's alternative, or an enum's value, which has no type.
struct MemberSyntax {
  NameSyntax name;
  std::vector<AnnotationSyntax> annotations;
  TypeSyntax type;
  Scope scope = Scope::kAll;
  /// What follows `=`. A name is a string, and `a | b` an array.
  std::optional<Json> value;
};

struct DeclarationSyntax {
  /// "enum", "flags", "class", "union" or "asset".
  std::string keyword;
  std::string file;
  std::string name_space;
  NameSyntax name;
  std::vector<AnnotationSyntax> annotations;
  std::vector<MemberSyntax> members;
  /// A class's base, or an asset's root class.
  std::optional<NameSyntax> base;

  Json id;
  std::vector<NameSyntax> specializes;
  std::vector<NameSyntax> depends_on;
  bool package = false;
  NameSyntax ships, key;

  std::string FullName() const {
    return name_space.empty() ? name.text : name_space + "." + name.text;
  }
};

struct FileSyntax {
  std::vector<NameSyntax> imports;
  std::vector<DeclarationSyntax> declarations;
};

/// Stops at the first error, which names no file.
Result<FileSyntax> ParseSchemaFile(ByteView bytes);

}  // namespace databuild::schema
