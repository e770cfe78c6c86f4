// One configuration's folder of bundles, and what is remembered of it.
#pragma once
#include "databuild/ship/outgoing.h"
#include "manifests/bundles/bundle_writer.h"

namespace databuild {

struct PlannedBundles {
  /// Encoded to save memory.
  Bytes plans;
  /// The assets that are in no package.
  size_t unpackaged = 0;
};

class BundleOutput {
 public:
  /// `terms` are those of shipping.
  BundleOutput(const StatePaths& state, Outgoing& outgoing, const Hash& terms);

  /// Whether the last bundles had the same outline, so that Amend will likely do.
  bool MayAmend() const;
  /// Nullopt when they have to be planned. Otherwise sets `unpackaged`.
  Result<std::optional<BundleCounts>> Amend(const KeyRing& keys, const std::string& folder,
                                            size_t& unpackaged) const;
  Result<BundleCounts> Write(const PlannedBundles& planned, const KeyRing& keys,
                             const std::string& folder) const;

 private:
  std::string path_;
  const ManifestReader& manifest_;
  /// Of the terms and the outline.
  std::optional<Hash> basis_;
};

}  // namespace databuild
