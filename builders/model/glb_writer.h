#pragma once
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

enum class Compression : uint8_t { kNone, kMeshopt };

/// Lays out the data that the model uses in one buffer, and renumbers its accessors to match. A
/// view is compressed only where that makes the file smaller.
Result<Bytes> WriteGlb(Model model, Compression compression);

/// By accessor: how many places name it. An unknown extension that may do so counts as one.
std::map<size_t, size_t> CountAccessorUses(const Model& model);

}  // namespace databuild::model
