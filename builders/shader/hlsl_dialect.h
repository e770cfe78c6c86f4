// HLSL for Vulkan is written for DXC. glslang takes some of it and silently means something else.
#pragma once
#include <string>

#include "core/result.h"

namespace databuild {

/// A permutation's text, respelled so that glslang means what DXC does, with every token on the
/// line that it was on. Fails for what has no such spelling.
Result<std::string> RespellHlsl(std::string_view text, std::string_view stage);

}  // namespace databuild
