#pragma once
#include "core/bytes.h"
#include "core/result.h"

namespace databuild::model {

/// Assimp copies a node for each `<instance_node>`, so 40 that double would never end.
Status CheckInstancedNodes(ByteView collada);

}  // namespace databuild::model
