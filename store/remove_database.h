#pragma once
#include <string>

#include "core/result.h"

namespace databuild {

/// With every file that SQLite or Database keeps beside it. Nothing may have it open.
Status RemoveDatabase(const std::string& path);

}  // namespace databuild
