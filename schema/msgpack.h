#pragma once
#include "core/packed_json.h"

namespace databuild::schema {

inline constexpr size_t kMaxMsgpackBytes = size_t{64} << 20;

/// Takes what JSON can say: keys are strings, floats are finite, and there is no bin or ext. Keys
/// may not repeat, and values nest kMaxJsonDepth deep at most. Values have no positions.
Result<Json> ParseMsgpack(ByteView bytes, JsonPacking packing = JsonPacking::kNone);

/// A number written with only digits becomes an integer if 64 bits hold it, and any other a float.
Bytes WriteMsgpack(const Json& value);

}  // namespace databuild::schema
