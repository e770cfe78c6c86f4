#include "databuild/ship/manifest_writer.h"

#include <algorithm>

#include "core/sorted.h"
#include "core/wire.h"

namespace databuild {

int ShardBits(int64_t assets) {
  return assets <= 2048 ? 0 : assets <= 32768 ? 4 : CompiledTable::kMaxShardBits;
}

PackageTerms PackageTermsIn(const Settings& facts) {
  return {std::string(facts.String("ships")), std::string(facts.String("key"))};
}

ManifestEntry ToManifestEntry(CompiledRow& row, bool makes_package) {
  ManifestEntry entry{.guid = Guid::Make(Group::Unpack(row.group).type, IdOf(row.key)),
                      .failed = row.failed()};
  entry.path = std::move(row.base_name.empty() ? row.path : row.base_name);
  if (Specialization::Unpack(row.key) != Specialization{}) entry.source = std::move(row.path);
  if (entry.failed) return entry;
  entry.size = row.result.size;
  entry.digest = row.result.digest;
  entry.secrets = std::move(row.result.secrets);
  if (makes_package) entry.package = PackageTermsIn(row.result.facts);
  entry.references.reserve(row.result.references.size());
  for (const Reference& reference : row.result.references) {
    entry.references.push_back({reference.target, reference.weak, reference.offset});
  }
  return entry;
}

Result<ManifestShard> StoreShard(BlobStore& store, uint32_t first_id,
                                 const std::vector<ManifestEntry>& entries) {
  DB_ASSIGN(const Digest digest, store.Put(EncodeManifestShard(entries)));
  return ManifestShard{
      first_id, static_cast<uint32_t>(entries.size()),
      static_cast<uint32_t>(std::ranges::count(entries, true, &ManifestEntry::failed)), digest};
}

Result<ManifestRoot> StoreManifest(BlobStore& store, const std::vector<ManifestType>& types,
                                   const std::vector<ManifestEntry>& entries) {
  ManifestRoot root;
  for (ManifestType type : types) {
    const auto own =
        WithKey(entries, type.id, [](const ManifestEntry& entry) { return entry.guid.type(); });
    const uint64_t span = uint64_t{1} << (32 - ShardBits(std::ssize(own)));
    type.shards.clear();
    for (auto first = own.begin(); first != own.end();) {
      const uint64_t first_id = first->guid.id() / span * span;
      const auto end = std::find_if(first, own.end(), [&](const ManifestEntry& entry) {
        return entry.guid.id() >= first_id + span;
      });
      DB_ASSIGN(type.shards.emplace_back(),
                StoreShard(store, static_cast<uint32_t>(first_id), {first, end}));
      first = end;
    }
    if (!type.shards.empty()) root.types.push_back(std::move(type));
  }
  return root;
}

std::vector<ManifestEntry> ManifestWriter::EntriesOf(const Slice& slice, uint32_t first_id,
                                                     uint32_t last_id) {
  std::vector<ManifestEntry> entries;
  int best_rank = 0;
  const bool makes_packages =
      graph_.builders.Find(Group::Unpack(slice.groups[0]).type)->info().makes_packages;
  for (CompiledRow& row : results_.rows.Range(slice.compiler, first_id, last_id)) {
    const auto group = std::ranges::lower_bound(slice.groups, row.group);
    if (group == slice.groups.end() || *group != row.group) continue;
    const int rank = slice.ranks[group - slice.groups.begin()];
    if (!entries.empty() && entries.back().guid.id() == IdOf(row.key)) {
      if (rank < best_rank) continue;
      entries.pop_back();
    }
    best_rank = rank;
    entries.push_back(ToManifestEntry(row, makes_packages));
  }
  return entries;
}

Result<std::vector<ManifestShard>> ManifestWriter::ShardsOf(const Slice& slice) {
  int64_t assets = 0;
  for (const int64_t group : slice.groups) assets += graph_.assets.groups().at(group).assets;
  const int bits = ShardBits(assets);
  const Hash variant = Hash128(Encode(slice.groups, slice.ranks, bits));
  ShardList slots = results_.rows.LoadShards(slice.compiler, variant);
  slots.resize(size_t{1} << bits);

  const uint64_t span = uint64_t{1} << (32 - bits);
  bool changed = false;
  std::vector<ManifestShard> shards;
  for (size_t index = 0; index < slots.size(); ++index) {
    if (!slots[index]) {
      const auto first_id = static_cast<uint32_t>(index * span);
      const std::vector<ManifestEntry> entries =
          EntriesOf(slice, first_id, static_cast<uint32_t>(first_id + span - 1));
      DB_ASSIGN(slots[index], StoreShard(results_.cache.store, first_id, entries));
      changed = true;
    }
    if (slots[index]->entries > 0) shards.push_back(*slots[index]);
  }
  if (changed) results_.rows.SaveShards(slice.compiler, variant, slots);
  return shards;
}

Result<ManifestRoot> ManifestWriter::Make(const std::map<TypeId, Slice>& slices) {
  ManifestRoot root;
  for (const auto& [type, slice] : slices) {
    if (!made_.contains(slice)) {
      DB_ASSIGN(made_[slice], ShardsOf(slice));
    }
    const BuilderInfo& info = graph_.builders.Find(type)->info();
    if (!made_[slice].empty())
      root.types.push_back({type, info.type, slice.output_suffix, made_[slice]});
  }
  return root;
}

}  // namespace databuild
