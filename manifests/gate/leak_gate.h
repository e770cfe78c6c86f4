#pragma once
#include <string>
#include <vector>

#include "manifests/gate/chains.h"
#include "manifests/gate/content_search.h"
#include "manifests/packages/packages.h"

namespace databuild {

struct GateOptions {
  std::string date;
  /// Phrases and path patterns, besides each package's own.
  std::vector<std::string> allow;
  /// Executables, bundles and other files that players get too. Absolute.
  std::vector<std::string> files;
  ContentReader decode;
};

struct GateCounts {
  size_t guarded_packages = 0;
  size_t words = 0;
  /// Files that were read, and assets whose earlier search still stands.
  size_t scanned = 0;
  size_t unchanged = 0;
};

struct GateResult {
  std::vector<Diagnostic> diagnostics;
  GateCounts counts;
};

/// Looks for guarded packages' assets and words in all that has earlier or weaker protection, and
/// for the keys in all. What cannot be read is an error, never a pass. `set` is of `manifest`.
///
/// `memory` is empty, or from a run with the same keys, `decode` and program. It spares reading,
/// and holds no verdict: each hit is judged again.
Result<GateResult> RunLeakGate(const ManifestReader& manifest, const PackageSet& set,
                               const KeyRing& keys, const GateOptions& options,
                               SearchMemory& memory, Chains& chains);

}  // namespace databuild
