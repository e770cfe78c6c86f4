#pragma once
#include <functional>
#include <vector>

#include "databuild/cli/session.h"

namespace databuild {

using EntryChooser = std::function<Result<std::vector<ManifestEntry>>(const ManifestReader&)>;

/// The session's one manifest, with the bytes of the entries that `choose` picks in the store.
/// Those that a `--compiledpull` left on the farm are downloaded, and if that fails, built again.
Result<ManifestReader> ManifestWithBytes(Session& session, BuildObserver& progress,
                                         const EntryChooser& choose);

/// Downloads what it can of the entries' bytes, and returns the rest.
Result<std::vector<BlobId>> FetchEntries(Session& session,
                                         const std::vector<ManifestEntry>& entries);

}  // namespace databuild
