#pragma once
#include "databuild/upkeep/state.h"

namespace databuild {

struct Verified {
  size_t databases = 0;
  size_t blobs = 0;
  size_t manifests = 0;
  size_t sources = 0;
  /// Errors with the code "damaged".
  std::vector<Diagnostic> damage;
  /// It holds what cannot be made again, so no repair touches it.
  std::vector<Diagnostic> lasting;
};

/// Reads all of the project's state. With `repair` it removes what is damaged, so that the next
/// build makes that again. The caller has the StateLock.
Result<Verified> Verify(const OpenProject& open, const std::string& cache, bool repair);

}  // namespace databuild
