// Where a compiled shader holds its reflection: as JSON in OpString instructions, which every
// version of SPIR-V allows and drivers pass over. See docs/types/shader.md.
#pragma once
#include <optional>
#include <string>

#include "core/bytes.h"

namespace databuild {

/// `module` must be valid SPIR-V, and so is the result.
Bytes WithReflection(ByteView module, std::string_view json);

/// Nullopt when `module` is damaged, or has none.
std::optional<std::string> FindReflection(ByteView module);

}  // namespace databuild
