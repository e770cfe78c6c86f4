// glslang has no bound on what macros make, and 40 lines can make a terabyte.
#pragma once
#include <optional>
#include <vector>

#include "builders/shader/glsl_compiler.h"

namespace databuild {

/// An error at the use that takes what macros make past the limit, if one does. `files` are as
/// GlslSource has them. Conditions are not worked out: every line counts, and a name that has
/// several definitions has the one that names the most macros and parameters.
std::optional<JobDiagnostic> FindMacroGrowth(const std::vector<GlslText>& files,
                                             const Defines& defines);

}  // namespace databuild
