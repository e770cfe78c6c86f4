#pragma once
#include <memory>
#include <stop_token>

#include "formats/manifest.h"

namespace databuild::client {

/// With both ends.
struct GuidRange {
  Guid first;
  Guid last;
};

/// The assets of one manifest, or of the bundles that some keys open. Entries last as long as it
/// does, and null is one that it lacks. Threads may share one.
class Snapshot {
 public:
  explicit Snapshot(const Digest& digest) : digest_(digest) {}
  virtual ~Snapshot() = default;

  const Digest& digest() const { return digest_; }

  /// A bundle's entry has no references, and a digest of zeros.
  virtual Result<const ManifestEntry*> Find(Guid guid, const std::stop_token& stop) const = 0;
  virtual Result<const ManifestEntry*> FindPath(const std::string& folded,
                                                const std::stop_token& stop) const = 0;
  /// Looks only in what is in memory.
  virtual const ManifestEntry* FindPathAtHand(const std::string& folded) const = 0;
  /// Why a path or GUID was not found.
  virtual Diagnostic Lacks(const std::string& name) const = 0;

  virtual Result<Bytes> Read(const ManifestEntry& entry, const std::stop_token& stop) const = 0;
  virtual bool HasLocally(const ManifestEntry& entry) const = 0;
  /// Covers every entry of this that may be otherwise in `newer`, which is of the same provider.
  virtual std::vector<GuidRange> ChangedIn(const Snapshot& newer) const = 0;

 private:
  const Digest digest_;
};

using SnapshotPointer = std::shared_ptr<const Snapshot>;

}  // namespace databuild::client
