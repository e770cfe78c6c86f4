#pragma once
#include "schema/schema.h"

namespace databuild::schema {

/// A JSON Schema (draft-07) for instances of a type, with which editors complete and check them.
/// It cannot see other files, so a file with `$base` needs no
/// field, and an object without `$type` may have the fields of any class that could stand there.
Json MakeJsonSchema(const Schema& schema, const AssetType& type);

}  // namespace databuild::schema
