// What an engine must know of a shader to make a pipeline, read by SPIRV-Cross.
#pragma once
#include "core/json.h"

namespace databuild {

/// `module` is valid and still has its names. docs/types/shader.md describes the result.
Result<Json> Reflect(ByteView module, std::string_view stage);

}  // namespace databuild
