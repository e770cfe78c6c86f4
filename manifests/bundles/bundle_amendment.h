// Plans for edits that change only assets' bytes. The bundles themselves say where each asset lies.
#pragma once
#include "manifests/bundles/bundle_encoder.h"
#include "manifests/digest_owners.h"
#include "manifests/manifest_edits.h"

namespace databuild {

/// For each of a folder's bundles, the items and fix-ups to replace, and the stamp of the result.
/// Nullopt when an asset would be stored in another way: it has or had a copy, or passes the size
/// of a block. `shipped` gains the new bytes.
std::optional<std::vector<StampedPlan>> PlanAmendments(const std::vector<ByteEdit>& edits,
                                                       const std::vector<EarlierBundle>& bundles,
                                                       BlobStore& store, DigestOwners& shipped);

}  // namespace databuild
