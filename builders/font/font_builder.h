#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// `NAME.font.json`: an importer that leaves pages of glyphs, and compiles to their metrics.
std::unique_ptr<Builder> MakeFontBuilder();

}  // namespace databuild
