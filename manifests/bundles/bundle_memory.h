#pragma once
#include <map>

#include "manifests/bundles/earlier_bundle.h"
#include "manifests/digest_owners.h"

namespace databuild {

struct NotedBundle {
  /// The key's name, or empty.
  std::string key;
  /// From MakerOf.
  Hash maker;
  BundleNotes notes;

  DATABUILD_FIELDS(key, maker, notes)
};

/// What was last written to a folder. It is believed only of files that still have those bytes.
struct BundleMemory {
  /// By file name. One that was found up to date may be absent.
  std::map<std::string, NotedBundle> bundles;
  /// Of the bytes as they ship.
  DigestOwners shipped;

  DATABUILD_FIELDS(bundles, shipped)
};

}  // namespace databuild
