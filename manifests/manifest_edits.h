// What has changed since an earlier manifest, which is given by its root and may have lost its
// shards. The shards that both have are not read.
#pragma once
#include "manifests/manifest_reader.h"

namespace databuild {

/// An asset has other bytes, with its weak references perhaps at other offsets, and that is all.
struct ByteEdit {
  ManifestEntry before;
  ManifestEntry after;
};

/// Past this many edits, a whole pass is as quick.
inline constexpr size_t kMostByteEdits = 10'000;

/// In GUID order. Nullopt when anything else has changed, such as a package file.
std::optional<std::vector<ByteEdit>> FindByteEdits(ByteView earlier, const ManifestReader& now);
/// In order, the assets that are new or have another path or other bytes.
Result<std::vector<Guid>> FindChangedAssets(ByteView earlier, const ManifestReader& now);

}  // namespace databuild
