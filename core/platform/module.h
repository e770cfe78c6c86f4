#pragma once
#include <string_view>

#include "core/result.h"

namespace databuild {

/// A function of one of DataBuild's own modules, which hold the libraries that are slow to load.
Result<void*> LoadModuleFunction(std::string_view module, const char* name);

}  // namespace databuild
