// Changing one field of a JSON file, and leaving its comments, order and encoding as they are.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// `field` is the keys, and for arrays the indexes, that lead to a value. `value` is JSON text, or
/// nullopt to remove an object's member. Objects on the way are made as needed.
Result<Bytes> SetJsonField(ByteView file, const std::vector<std::string>& field,
                           const std::optional<std::string>& value);

}  // namespace databuild
