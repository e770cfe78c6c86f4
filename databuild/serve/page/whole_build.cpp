#include "databuild/serve/page/whole_build.h"

#include "core/platform/folder.h"
#include "manifests/manifest_history.h"

namespace databuild::serve {

Result<std::shared_ptr<const Treemap>> WholeBuild::Last(const LiveProject& live) {
  const std::string path = ManifestPath(live.project(), live.configuration.name);
  if (!IsFile(path))
    return Error("no-manifest", "there has been no whole build of " + live.configuration.name,
                 "choose Build everything, or run `databuild --compile all`");
  const std::lock_guard lock(last_mutex_);
  DB_ASSIGN(const Bytes root, ReadFile(path));
  if (last_ != nullptr && last_->index().digest() == Sha256(root)) return last_;
  DB_ASSIGN(const auto store, blobs_.Store());
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *store));
  DB_ASSIGN(auto index,
            ManifestIndex::Make(manifest, last_ != nullptr ? &last_->index() : nullptr));
  return last_ = std::make_shared<Treemap>(std::move(index));
}

Result<Json> WholeBuild::SizesOf(const Digest& root, BlobStore& store, const ManifestIndex& last,
                                 std::map<Digest, uint64_t>& used) {
  DB_ASSIGN(const Bytes encoded, store.Get(root));
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(encoded, store));
  Json types = Json::Object();
  uint64_t total = 0;
  uint64_t assets = 0;
  for (const ManifestType& type : manifest.root().types) {
    const uint64_t before = total;
    for (const ManifestShard& shard : type.shards) {
      const auto known = shard_bytes_.find(shard.digest);
      std::optional<uint64_t> bytes =
          known != shard_bytes_.end() ? known->second : last.BytesOfShard(shard.digest);
      if (!bytes) {
        DB_ASSIGN(const std::vector<ManifestEntry> entries, manifest.ReadShard(shard));
        bytes = 0;
        for (const ManifestEntry& entry : entries) *bytes += entry.size;
      }
      total += used[shard.digest] = shard_bytes_[shard.digest] = *bytes;
      assets += shard.entries;
    }
    if (total > before) types.Add(type.name, total - before);
  }
  return Json::Object().Add("assets", assets).Add("bytes", total).Add("types", std::move(types));
}

Result<Json> WholeBuild::Sizes(const LiveProject& live) {
  Json list = Json::Array();
  const Result<std::shared_ptr<const Treemap>> last = Last(live);
  if (!last.ok() && last.error().code == "no-manifest") return list;
  DB_TRY(last);
  DB_ASSIGN(const auto store, blobs_.Store());
  const std::lock_guard lock(sizes_mutex_);
  std::map<Digest, uint64_t> used;
  for (const PastManifest& past : ReadManifestHistory(
           ManifestHistoryPath(live.project().StateFolder(), live.configuration.name))) {
    // One that was built with another cache is left out.
    Result<Json> sizes = SizesOf(past.root, *store, (*last)->index(), used);
    if (sizes.ok()) list.Push(std::move(sizes->Add("time", past.time)));
  }
  shard_bytes_ = std::move(used);
  return list;
}

}  // namespace databuild::serve
