#pragma once
#include "databuild/serve/live/live_project.h"

namespace databuild::serve {

/// For each of `places`, a diagnostic's `path`, `line` and `column`, gives `asset`, the path of the
/// asset to open, and `before` and `after`, the line's text on each side of the column. Any may be
/// absent. Only assets, their sidecars, the schemas and the project file are read.
Json SourceLines(Engine& engine, const LiveProject& project, const std::vector<Json>& places);

}  // namespace databuild::serve
