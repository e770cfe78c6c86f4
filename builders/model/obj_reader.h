#pragma once
#include "builders/job.h"
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

/// An OBJ and its libraries as a glTF scene. Every corner is a vertex of its own, to be welded.
Result<Model> ReadObj(const Job& job);

}  // namespace databuild::model
