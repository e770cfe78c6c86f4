#pragma once
#include "schema/schema.h"

namespace databuild::schema {

/// The canonical form of a boolean, number, string, enum, flags, vector, quaternion, matrix or
/// colour. An error's cause reads on from the name of a field: "must be a string, not a number".
Result<Json> ReadScalar(const Schema& schema, const Type& type, const Json& written);

/// Such an error, for a value that is not `expected`.
Diagnostic WrongType(std::string_view expected, const Json& written);

}  // namespace databuild::schema
