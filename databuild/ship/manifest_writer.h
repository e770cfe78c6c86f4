#pragma once
#include <map>

#include "databuild/compile/plan.h"

namespace databuild {

/// A function of the count alone, so that an incremental build shards as a clean one does.
int ShardBits(int64_t assets);
PackageTerms PackageTermsIn(const Settings& facts);
/// Takes the row's strings.
ManifestEntry ToManifestEntry(CompiledRow& row, bool makes_package);
Result<ManifestShard> StoreShard(BlobStore& store, uint32_t first_id,
                                 const std::vector<ManifestEntry>& entries);
/// Of some of another manifest's entries, which are in GUID order.
Result<ManifestRoot> StoreManifest(BlobStore& store, const std::vector<ManifestType>& types,
                                   const std::vector<ManifestEntry>& entries);

/// Makes manifests from the branch's rows. A shard is written only when a row in its range has
/// changed, and is shared by every configuration that takes the same slice.
class ManifestWriter {
 public:
  explicit ManifestWriter(Graph& graph, Results& results) : graph_(graph), results_(results) {}

  /// Puts any new shards in the store.
  Result<ManifestRoot> Make(const std::map<TypeId, Slice>& slices);

 private:
  Result<std::vector<ManifestShard>> ShardsOf(const Slice& slice);
  std::vector<ManifestEntry> EntriesOf(const Slice& slice, uint32_t first_id, uint32_t last_id);

  Graph& graph_;
  Results& results_;
  std::map<Slice, std::vector<ManifestShard>> made_;
};

}  // namespace databuild
