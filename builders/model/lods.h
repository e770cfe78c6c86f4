// Levels of detail, as MSFT_lod.
#pragma once
#include <span>

#include "builders/model/model.h"

namespace databuild::model {

inline constexpr size_t kMostLods = 8;

/// "lod1_error" and so on, for every level that there may be.
std::vector<std::string> LodFactNames();

/// Gives each node's mesh a level for each share of its triangles, on the same vertices, and sets
/// each level's facts.
void AddLods(Model& model, std::span<const double> shares, Settings& facts);

}  // namespace databuild::model
