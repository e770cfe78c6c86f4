// Turns one declaration's syntax into its part of a Schema. Errors name no file.
#pragma once
#include "schema/ddl_names.h"

namespace databuild::schema {

Result<Enum> ResolveEnum(const DeclarationSyntax& syntax);

/// These leave each Field::default_value as written, and null when there is none. A class gets only
/// its own fields.
Result<Class> ResolveClass(const DeclarationSyntax& syntax, const SchemaNames& names);
Result<Union> ResolveUnion(const DeclarationSyntax& syntax, const SchemaNames& names);

/// `schema` has its classes whole, and the asset types before this one.
Result<AssetType> ResolveAsset(const DeclarationSyntax& syntax, const SchemaNames& names,
                               const Schema& schema);

/// No two fields may answer to one name, whether present or former.
Status CheckDistinctFields(const std::vector<Field>& fields);

}  // namespace databuild::schema
