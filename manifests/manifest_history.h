// A configuration's last manifests, for trends: a file with a line "SECONDS DIGEST" for each.
// The last line may end with " draft".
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
  /// A server made it by itself, after a save.
  bool draft = false;
};

/// Oldest first. Passes over a damaged line. The file may be absent.
std::vector<PastManifest> ReadManifestHistory(const std::string& path);
/// Adds no entry when `root` is the last already. A draft gives way to whatever comes within an
/// hour of it, so that a day's saves do not push every build out.
Status RecordManifest(const std::string& path, const Digest& root, bool draft);

}  // namespace databuild
