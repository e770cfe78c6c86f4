#pragma once
#include "builders/model/model.h"

namespace databuild::model {

/// Stores vertices and rotation keys in fewer bits. Positions stay floats, rounded to a grid, so
/// that no node needs a transform to undo it. Meshes with an unknown extension are left alone.
void QuantizeModel(Model& model);

}  // namespace databuild::model
