#include "databuild/serve/page/packages/whole_build.h"

#include "core/date.h"
#include "core/platform/folder.h"
#include "core/wire.h"
#include "databuild/ship/source_guards.h"
#include "manifests/manifest_history.h"

namespace databuild::serve {
namespace {

// Of all that decides packages' names, dates and members.
Hash FingerprintOf(const SourceGuards& guards) {
  WireWriter out;
  out.Add(guards.has_package_files);
  for (const PackageDefinition& package : guards.left_out)
    out.Add(package.file, package.ships, package.key, package.id);
  for (const auto& [id, others] : guards.other_files) out.Add(id, others.ships, others.key);
  for (const auto& [file, pattern] : guards.matched_nearby) out.Add(file, pattern);
  for (const Use& use : guards.uses) out.Add(use.from, use.to, use.kind);
  return Hash128(out.bytes());
}

}  // namespace

Result<std::shared_ptr<const Treemap>> WholeBuild::Last(const LiveProject& live) {
  const std::string path = live.project().state().Manifests().Of(live.configuration.name);
  if (!IsFile(path))
    return Error(codes::kNoManifest, "there has been no whole build of " + live.configuration.name,
                 "choose Build everything, or run `databuild --compile all`");
  const std::lock_guard lock(last_mutex_);
  DB_ASSIGN(const Bytes root, ReadFile(path));
  const std::string date = Today();
  if (checked_for_ == Hash128(Encode(root, build_.state().sources, date))) return last_;
  SourceGuards guards;
  DB_TRY(build_.Run([&](Engine& engine, LiveSet&) {
    guards = GuardReader(engine.graph, engine.results).Read(build_.project()->configuration);
    return engine.branch->status();
  }));
  const Hash now = Hash128(Encode(root, build_.state().sources, date));
  // Most saves leave the guards as they are, and an index takes seconds.
  if (const Hash fingerprint = Hash128(Encode(root, FingerprintOf(guards), date));
      fingerprint != guards_) {
    DB_ASSIGN(const auto store, blobs_.Store());
    DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *store));
    DB_ASSIGN(auto index, ManifestIndex::Make(manifest, guards, date,
                                              last_ != nullptr ? &last_->index() : nullptr));
    last_ = std::make_shared<Treemap>(std::move(index));
    guards_ = fingerprint;
  }
  checked_for_ = now;
  return last_;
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
  if (!last.ok() && last.error().code == codes::kNoManifest) return list;
  DB_TRY(last);
  DB_ASSIGN(const auto store, blobs_.Store());
  const std::lock_guard lock(sizes_mutex_);
  std::map<Digest, uint64_t> used;
  for (const PastManifest& past :
       ReadManifestHistory(live.project().state().ManifestHistory().Of(live.configuration.name))) {
    // One that was built with another cache is left out.
    Result<Json> sizes = SizesOf(past.root, *store, (*last)->index(), used);
    if (sizes.ok()) list.Push(std::move(sizes->Add("time", past.time)));
  }
  shard_bytes_ = std::move(used);
  return list;
}

}  // namespace databuild::serve
