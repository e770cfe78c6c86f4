#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/platform/file.h"

namespace databuild {

/// Keeps all that a manifest names in a cache, through any cleaning, for as long as this lives.
class ManifestPin {
 public:
  /// Replaces the manifest. The caller holds the cache's lock, as a Workspace does.
  Status Hold(const std::string& cache, ByteView root);
  /// The roots that running processes hold. The caller has the StateLock.
  static Result<std::vector<Bytes>> HeldIn(const std::string& cache);

 private:
  std::string path_;
  std::optional<File> file_;
};

}  // namespace databuild
