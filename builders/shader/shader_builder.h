#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// GLSL to optimized SPIR-V for Vulkan. Split gives the canonical text that Compile takes.
std::unique_ptr<Builder> MakeShaderBuilder();

}  // namespace databuild
