// A configuration's last manifests, for trends: a file with a line "SECONDS DIGEST" for each.
#pragma once
#include <vector>

#include "core/digest.h"
#include "core/result.h"

namespace databuild {

struct PastManifest {
  /// Seconds since 1970.
  int64_t time = 0;
  /// Of its root, which is in the store.
  Digest root;
};

/// Oldest first. Passes over a damaged line. The file may be absent.
std::vector<PastManifest> ReadManifestHistory(const std::string& path);
/// Does nothing when `root` is the last already.
Status RecordManifest(const std::string& path, const Digest& root);

}  // namespace databuild
