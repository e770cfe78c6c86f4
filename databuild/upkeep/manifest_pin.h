#pragma once
#include <optional>
#include <string>
#include <vector>

#include "store/store_files.h"

namespace databuild {

/// Keeps all that a manifest names in a cache, through any cleaning, for as long as this lives.
class ManifestPin {
 public:
  /// Replaces the manifest. The caller holds the cache's lock, as a Workspace does.
  Status Hold(const std::string& cache, ByteView root);
  /// The roots that running processes hold. `tidy` removes what others left. The caller has the
  /// StateLock.
  static Result<std::vector<Bytes>> HeldIn(const std::string& cache, bool tidy);

 private:
  std::optional<Pin> pin_;
};

}  // namespace databuild
