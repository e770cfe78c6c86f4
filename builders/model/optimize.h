#pragma once
#include "builders/model/model.h"

namespace databuild::model {

enum class TriangleOrder : uint8_t { kKeep, kOptimize };

/// Welds the equal vertices of triangle lists, drops unused ones, and orders the rest for fetching.
/// No value changes. Primitives that shared their vertices still do. Blended primitives keep the
/// order of their triangles, and those with an unknown extension are left alone.
void OptimizeMeshes(Model& model, TriangleOrder order);

}  // namespace databuild::model
