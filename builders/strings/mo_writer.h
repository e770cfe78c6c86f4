#pragma once
#include <map>
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// A little-endian GNU MO file with a hash table. Plural keys and forms are joined by NUL already.
Result<Bytes> WriteMo(const std::map<std::string, std::string>& texts_by_key);

}  // namespace databuild
