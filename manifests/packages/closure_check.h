#pragma once
#include "manifests/manifest_reader.h"

namespace databuild {

/// Whether every reference that is not weak leads to an entry of the manifest. `closed` is null, or
/// an earlier manifest of which that held: only the shards that differ from it are then read,
/// unless an entry has gone. No more than a few shards are in memory at once.
Result<bool> IsClosed(const ManifestReader& manifest, const ManifestReader* closed);

}  // namespace databuild
