#pragma once
#include "builders/job.h"
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

Result<Model> ReadGltf(const Job& job);

/// A part for each embedded image.
Result<SplitOutput> SplitGltf(const Job& job);

}  // namespace databuild::model
