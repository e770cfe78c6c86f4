#pragma once
#include <optional>
#include <string>
#include <vector>

#include "formats/manifest.h"
#include "store/blob_store.h"

namespace databuild {

/// Reads a manifest's shards from the store as they are needed.
class ManifestReader {
 public:
  /// `store` must outlive the reader.
  static Result<ManifestReader> Open(ByteView root, BlobStore& store);

  const Digest& digest() const { return digest_; }
  const ManifestRoot& root() const { return root_; }
  BlobStore& store() const { return *store_; }
  /// Of an entry of this manifest.
  const ManifestType& TypeOf(Guid guid) const;

  Result<std::vector<ManifestEntry>> ReadShard(const ManifestShard& shard) const;
  /// In GUID order.
  Result<std::vector<ManifestEntry>> ReadAll() const;
  /// In GUID order, the entries of the shards that `other` lacks.
  Result<std::vector<ManifestEntry>> ReadExcept(const ManifestRoot& other) const;
  /// Ids are unique across types. Reads one shard of each type at most.
  Result<std::optional<ManifestEntry>> FindId(uint32_t id) const;

 private:
  ManifestRoot root_;
  Digest digest_;
  BlobStore* store_ = nullptr;
};

/// An asset that was added, removed or changed: the side that lacks it is empty.
struct ManifestChange {
  std::optional<ManifestEntry> before;
  std::optional<ManifestEntry> after;
};

/// In GUID order. Shards that both manifests share are not read.
Result<std::vector<ManifestChange>> Diff(const ManifestReader& before, const ManifestReader& after);

}  // namespace databuild
