#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// GLSL and HLSL to optimized SPIR-V for Vulkan, with its reflection. Split gives the canonical
/// text that Compile takes.
std::unique_ptr<Builder> MakeShaderBuilder();

}  // namespace databuild
