#pragma once
#include <functional>
#include <string>
#include <vector>

#include "manifests/bundles/keys.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// An asset taken apart, as its format sets strings end to end, with no boundaries.
struct DecodedContent {
  /// Its strings, a line each.
  std::string text;
  /// Its arrays of numbers.
  std::vector<Bytes> binaries;
};
/// Nullopt, without reading, for an asset of any other format. Any thread may call it.
using ContentReader = std::function<Result<std::optional<DecodedContent>>(Guid, const ByteSource&)>;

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
  size_t scanned = 0;
};

struct GateResult {
  std::vector<Diagnostic> diagnostics;
  GateCounts counts;
};

/// Looks for guarded packages' assets and words in all that has earlier or weaker protection, and
/// for the keys in all. What cannot be read is an error, never a pass.
Result<GateResult> RunLeakGate(const PackageSet& set, BlobStore& store, const KeyRing& keys,
                               const GateOptions& options);

}  // namespace databuild
