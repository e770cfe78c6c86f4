#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// Compiles glTF, GLB, OBJ, FBX and Collada to one optimized GLB. See docs/types/model.md.
std::unique_ptr<Builder> MakeModelBuilder();

}  // namespace databuild
