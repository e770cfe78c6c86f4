#pragma once
#include "databuild/serve/live/preview.h"

namespace databuild::serve {

/// The manifest `root` with these entries too, which are in GUID order. Its new shards are in the
/// preview's store. Fails when it has another version of one of them.
Result<ManifestRoot> WiderManifest(ByteView root, const std::vector<ManifestEntry>& entries,
                                   Preview& preview);

}  // namespace databuild::serve
