// Changing one key of a TOML file, and leaving its comments, order and encoding as they are.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// `key` is the tables' names and then the key's own. `value` is one line of TOML, or nullopt to
/// remove the key and the tables that this empties. A new key goes into the nearest table that the
/// file has; failing that, all but its last two parts become a header.
Result<Bytes> SetTomlKey(ByteView file, const std::vector<std::string>& key,
                         const std::optional<std::string>& value);

}  // namespace databuild
