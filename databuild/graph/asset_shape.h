// A graph's shape is all of it but the files' bytes: which assets there are, their traits, and what
// each names and is made of. Most edits leave it alone, and what follows from it then still holds.
#pragma once
#include "databuild/graph/asset_table.h"

namespace databuild {

/// Two saved graphs have the same mark only if they have the same shape. `generation` is the last
/// saved.
Bytes ShapeMark(Database& database, int64_t generation);

/// For AssetTable::Save. A mark that is not carried to the next generation lapses.
bool KeepsShapeMark(Database& database, int64_t generation,
                    const std::vector<AssetTable::Edit>& edits);
void CarryShapeMark(Database& database, int64_t next_generation);

}  // namespace databuild
