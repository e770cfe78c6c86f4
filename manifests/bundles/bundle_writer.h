#pragma once
#include <string>
#include <vector>

#include "manifests/bundles/bundle_plan.h"
#include "manifests/bundles/keys.h"

namespace databuild {

/// Of bundles; the catalog is not counted.
struct BundleCounts {
  size_t written = 0;
  size_t unchanged = 0;
  size_t removed = 0;
  /// Of all that are now in the folder, written or not.
  uint64_t bytes = 0;
};

struct BundleMemory;
struct ByteEdit;

/// "NAME.bundle" or, for an encrypted plan, a name derived from its key.
Result<std::string> BundleFileName(const BundlePlan& plan, const KeyRing& keys);

/// The paths of a folder's bundles that its catalog does not list, such as a person's copies.
std::vector<std::string> StrayBundles(const std::string& folder);

/// Makes `folder` hold these bundles and their catalog, in one step: after an error it is as it
/// was. Sound bundles that are up to date, and files that the catalog does not list, are left
/// alone. `memory` spares making the blocks that the folder has, and is brought up to date.
Result<BundleCounts> WriteBundles(std::vector<BundlePlan> plans, BlobStore& store,
                                  const KeyRing& keys, const std::string& folder,
                                  BundleMemory* memory = nullptr);

/// The same with no plans, when these edits are all that has changed since `memory` was made.
/// Nullopt, with the folder untouched, when that is not as it was left or an edit needs planning.
Result<std::optional<BundleCounts>> AmendBundles(const std::vector<ByteEdit>& edits,
                                                 BlobStore& store, const KeyRing& keys,
                                                 const std::string& folder, BundleMemory& memory);

}  // namespace databuild
