// The keys of what is cached by content, here and in a published index.
#pragma once
#include "databuild/graph/asset.h"

namespace databuild {

/// `version` is the builder's. `file` is an index in the asset's tree.
Hash ScanKey(const Hash& version, const Asset& asset, size_t file);
Hash SplitKey(const Hash& version, const Asset& asset);
Hash ResultKey(const Hash& compiler, const Hash& source);

}  // namespace databuild
