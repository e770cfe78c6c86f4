#pragma once
#include <map>
#include <string>
#include <vector>

#include "schema/ddl_syntax.h"

namespace databuild::schema {

/// What the names in a schema stand for. Asset types have names of their own, so that
/// `asset Item = 0x100 { Item; }` is fine.
class SchemaNames {
 public:
  SchemaNames(std::vector<std::string> other_types, std::vector<std::string> giving_way)
      : assets_(std::move(other_types)), giving_way_(std::move(giving_way)) {}

  /// `declaration` must outlive this object.
  Status AddType(const DeclarationSyntax& declaration, Kind kind, size_t index);
  Status AddAsset(const DeclarationSyntax& declaration);

  /// Looks in `name_space`, and then in each one around it.
  Result<Type> FindType(const TypeSyntax& syntax, const std::string& name_space) const;
  Result<uint32_t> FindClass(const NameSyntax& name, const std::string& name_space) const;
  /// The type's short name.
  Result<std::string> FindAsset(const NameSyntax& name) const;

 private:
  struct Entry {
    Type type;
    const DeclarationSyntax* declaration = nullptr;
  };

  Result<Type> FindDeclared(const NameSyntax& name, std::string name_space) const;
  Result<Type> BuiltIn(Kind kind, const TypeSyntax& syntax, const std::string& name_space) const;

  std::map<std::string, Entry> types_;
  std::vector<std::string> assets_;
  std::vector<std::string> giving_way_;
};

}  // namespace databuild::schema
