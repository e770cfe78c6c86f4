#pragma once
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Writes a new file that only its owner can read. False when something is at the path already.
Result<bool> CreatePrivateFile(const std::string& path, ByteView bytes);

}  // namespace databuild
