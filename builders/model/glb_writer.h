#pragma once
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

/// Lays out the data that the model uses in one buffer, and renumbers its accessors to match.
Result<Bytes> WriteGlb(Model model);

}  // namespace databuild::model
