#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// `NAME.atlas.json`: an importer that leaves pages, and compiles to their frame list.
std::unique_ptr<Builder> MakeAtlasBuilder();

}  // namespace databuild
