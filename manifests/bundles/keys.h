// The keys of encrypted bundles. No message holds any part of one.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"
#include "runtime/bundle_key.h"

namespace databuild {

class KeyRing {
 public:
  /// Reads each NAME.key of a folder. "" gives an empty ring.
  static Result<KeyRing> Load(const std::string& folder);

  /// The error codes::kMissingKey unless the ring has this key.
  Status Require(const std::string& name) const;
  /// Null when it is absent.
  const runtime::BundleKey* Find(const std::string& name) const;
  std::span<const runtime::BundleKey> keys() const { return keys_; }
  const std::vector<std::string>& names() const { return names_; }
  /// For the leak gate: the key's bytes, as they were written in its file.
  Result<Bytes> ReadSecret(const std::string& name) const;

 private:
  std::string folder_;
  std::vector<std::string> names_;
  std::vector<runtime::BundleKey> keys_;
};

/// Writes a random NAME.key that only its owner can read, and returns its path. Never overwrites.
/// The folder's .gitignore covers the key before that exists.
Result<std::string> GenerateKey(const std::string& folder, const std::string& name);

}  // namespace databuild
