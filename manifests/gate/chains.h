// The way by which a finding's file gets out, for a message and for a reader that links each step.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "manifests/packages/packages.h"

namespace databuild {

/// Each file refers to the next, or is built from it.
struct Chain {
  /// A shortest one, from one of the package's roots.
  static Chain To(const PackageSet& set, const Package& package, uint32_t member);

  std::vector<std::string> files;
  /// The last file is not used: the one before it is its copy.
  bool ends_with_original = false;
};

/// Remembers the chains that diagnostics end with, as a path may itself hold an arrow. For one
/// thread at a time.
class Chains {
 public:
  /// Adds ": a -> b" to the cause, unless the chain is empty.
  Diagnostic Attach(Diagnostic found, Chain chain);
  /// Takes that off again. Empty for a diagnostic that has none.
  Chain Detach(Diagnostic& found) const;

 private:
  std::map<std::string, Chain> by_cause_;
};

}  // namespace databuild
