#pragma once
#include "core/json.h"

namespace databuild::schema {

/// Takes what JSON can say: keys are strings, floats are finite, and there is no bin or ext. Keys
/// may not repeat, and values nest kMaxJsonDepth deep at most. Values have no positions.
Result<Json> ParseMsgpack(ByteView bytes);

/// A number written with only digits becomes an integer if 64 bits hold it, and any other a float.
Bytes WriteMsgpack(const Json& value);

}  // namespace databuild::schema
