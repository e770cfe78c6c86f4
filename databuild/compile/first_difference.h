#pragma once
#include "schema/schema.h"

namespace databuild {

/// Where two compiled forms of one asset part: "field stats.health (byte 40)" for a declared type,
/// and otherwise "byte 40".
std::string FirstDifference(const schema::Schema& types, TypeId type, ByteView a, ByteView b);

}  // namespace databuild
