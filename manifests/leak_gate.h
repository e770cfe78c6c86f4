#pragma once
#include <functional>
#include <string>
#include <vector>

#include "manifests/packages.h"

namespace databuild {

struct GateOptions {
  std::string date;
  /// Phrases and path patterns, besides each package's own.
  std::vector<std::string> allow;
  /// Executables, other files, bundles and folders that players get too. Absolute.
  std::vector<std::string> files;
  /// The strings of an asset whose format sets them end to end, a line each; else nullopt, without
  /// calling `read`. Any thread may call it.
  std::function<Result<std::optional<std::string>>(Guid,
                                                   const std::function<Result<Bytes>()>& read)>
      strings_of;
};

struct GateCounts {
  size_t guarded_packages = 0;
  size_t words = 0;
  size_t scanned = 0;
};

struct GateResult {
  std::vector<Diagnostic> diagnostics;
  GateCounts counts;
};

/// Looks for guarded packages' assets and words in all that has earlier or weaker protection. What
/// cannot be read is an error, never a pass.
Result<GateResult> RunLeakGate(const PackageSet& set, BlobStore& store, const GateOptions& options);

}  // namespace databuild
