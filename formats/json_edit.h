// Changing one field of a JSON file, and leaving its comments, order and encoding as they are.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"

namespace databuild {

/// `field` is the keys, and for arrays the indexes, that lead to a value. Null when none is there.
const Json* FindJsonField(const Json& root, const std::vector<std::string>& field);

/// `value` is JSON text, or nullopt to remove a member or an item. Objects on the way are made as
/// needed.
Result<Bytes> SetJsonField(ByteView file, const std::vector<std::string>& field,
                           const std::optional<std::string>& value);

/// For these two, `field` leads to an array.
Result<Bytes> AppendJsonItem(ByteView file, const std::vector<std::string>& field,
                             const std::string& value);
/// Items that have lines to themselves take their comments along.
Result<Bytes> SwapJsonItems(ByteView file, const std::vector<std::string>& field, size_t first,
                            size_t second);

}  // namespace databuild
