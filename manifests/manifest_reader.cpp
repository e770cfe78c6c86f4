#include "manifests/manifest_reader.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

namespace databuild {
Result<ManifestReader> ManifestReader::Open(ByteView root, BlobStore& store) {
  ManifestReader reader;
  DB_ASSIGN(reader.root_, DecodeManifestRoot(root));
  reader.digest_ = Sha256(root);
  reader.store_ = &store;
  return reader;
}

const ManifestType& ManifestReader::TypeOf(Guid guid) const {
  static const ManifestType kUnknown;
  const auto found = std::ranges::find(root_.types, guid.type(), &ManifestType::id);
  return found != root_.types.end() ? *found : kUnknown;
}

Result<std::vector<ManifestEntry>> ManifestReader::ReadShard(const ManifestShard& shard) const {
  DB_ASSIGN(const Bytes bytes, store_->Get(shard.digest));
  return DecodeManifestShard(bytes);
}

Result<std::vector<ManifestEntry>> ManifestReader::ReadExcept(const ManifestRoot& other) const {
  std::set<Digest> shared;
  for (const ManifestType& type : other.types) {
    for (const ManifestShard& shard : type.shards) shared.insert(shard.digest);
  }
  std::vector<ManifestEntry> all;
  for (const ManifestType& type : root_.types) {
    for (const ManifestShard& shard : type.shards) {
      if (shared.contains(shard.digest)) continue;
      DB_ASSIGN(std::vector<ManifestEntry> entries, ReadShard(shard));
      std::ranges::move(entries, std::back_inserter(all));
    }
  }
  return all;
}

Result<std::vector<ManifestEntry>> ManifestReader::ReadAll() const { return ReadExcept({}); }

Result<std::optional<ManifestEntry>> ManifestReader::FindId(uint32_t id) const {
  for (const ManifestType& type : root_.types) {
    const auto after = std::ranges::upper_bound(type.shards, id, {}, &ManifestShard::first_id);
    if (after == type.shards.begin()) continue;
    DB_ASSIGN(std::vector<ManifestEntry> entries, ReadShard(after[-1]));
    const auto found = std::ranges::find(entries, Guid::Make(type.id, id), &ManifestEntry::guid);
    if (found != entries.end()) return std::optional(std::move(*found));
  }
  return std::nullopt;
}

Result<std::vector<ManifestChange>> Diff(const ManifestReader& before,
                                         const ManifestReader& after) {
  DB_ASSIGN(auto old_entries, before.ReadExcept(after.root()));
  DB_ASSIGN(auto new_entries, after.ReadExcept(before.root()));
  std::map<Guid, ManifestChange> pairs;
  for (ManifestEntry& entry : old_entries) pairs[entry.guid].before.emplace(entry);
  for (ManifestEntry& entry : new_entries) pairs[entry.guid].after.emplace(entry);

  std::vector<ManifestChange> changes;
  for (auto& [guid, pair] : pairs) {
    const bool same = pair.before && pair.after && pair.before->digest == pair.after->digest &&
                      pair.before->path == pair.after->path;
    if (!same) changes.push_back(std::move(pair));
  }
  return changes;
}

}  // namespace databuild
