#pragma once
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Reads a project file, a schema or a token file. It stops one byte past 16 MiB, the largest of
/// their limits, so that the parser refuses a huge one that memory could not have held.
Result<Bytes> ReadSettingsFile(const std::string& path);

}  // namespace databuild
