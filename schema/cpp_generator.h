#pragma once
#include <string>

#include "schema/schema.h"

namespace databuild::schema {

/// One header of readers, structs and reflection tables, for runtime/. docs/runtime.md describes
/// it.
Result<std::string> GenerateCpp(const Schema& schema);

}  // namespace databuild::schema
