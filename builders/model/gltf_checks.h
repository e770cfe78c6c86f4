#pragma once
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

/// Checks that lists are lists of objects, that every index is in range, that nodes form trees and
/// that the document holds something. Later steps rely on this, and do not check again.
Status CheckDocument(const Json& root);

/// Checks that each primitive's attributes are equally long, and that its indices stay within them.
Status CheckPrimitives(const Model& model);

}  // namespace databuild::model
