#pragma once
#include <string>

#include "core/result.h"

namespace databuild {

bool IsExecutable(const std::string& path);
/// For whoever may read it.
Status SetExecutable(const std::string& path, bool executable);

}  // namespace databuild
