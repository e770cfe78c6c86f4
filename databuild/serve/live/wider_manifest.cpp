#include "databuild/serve/live/wider_manifest.h"

#include <algorithm>

#include "core/wire.h"
#include "databuild/ship/manifest_writer.h"
#include "manifests/manifest_reader.h"

namespace databuild::serve {
namespace {

using EntryPlace = std::vector<ManifestEntry>::const_iterator;

ManifestType& TypeFor(ManifestRoot& root, TypeId id, Preview& preview) {
  const auto type = std::ranges::lower_bound(root.types, id, {}, &ManifestType::id);
  if (type != root.types.end() && type->id == id) return *type;
  return *root.types.insert(
      type, ManifestTypeOf(*preview.engine().graph.builders.Find(id), preview.configuration()));
}

Status AddToShard(const ManifestReader& manifest, EntryPlace first, EntryPlace end,
                  ManifestShard& shard) {
  std::vector<ManifestEntry> held;
  if (shard.entries > 0) {
    DB_ASSIGN(held, manifest.ReadShard(shard));
  }
  std::vector<ManifestEntry> added;
  for (; first != end; ++first) {
    const auto known = std::ranges::lower_bound(held, first->guid, {}, &ManifestEntry::guid);
    if (known == held.end() || known->guid != first->guid) {
      added.push_back(*first);
    } else if (Encode(*known) != Encode(*first)) {
      return NeedsABuild();
    }
  }
  if (added.empty()) return {};
  std::ranges::move(added, std::back_inserter(held));
  std::ranges::inplace_merge(held, held.end() - std::ssize(added), {}, &ManifestEntry::guid);
  DB_ASSIGN(shard, StoreShard(manifest.store(), shard.first_id, held));
  return {};
}

}  // namespace

Result<ManifestRoot> WiderManifest(ByteView root, const std::vector<ManifestEntry>& entries,
                                   Preview& preview) {
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *preview.engine().store));
  ManifestRoot wider = manifest.root();
  for (auto first = entries.begin(); first != entries.end();) {
    const Guid guid = first->guid;
    std::vector<ManifestShard>& shards = TypeFor(wider, guid.type(), preview).shards;
    if (shards.empty() || shards[0].first_id > guid.id()) shards.emplace(shards.begin());
    const auto next = std::ranges::upper_bound(shards, guid.id(), {}, &ManifestShard::first_id);
    const Guid last =
        Guid::Make(guid.type(), next != shards.end() ? next->first_id - 1 : UINT32_MAX);
    const auto end = std::ranges::upper_bound(first, entries.end(), last, {}, &ManifestEntry::guid);
    DB_TRY(AddToShard(manifest, first, end, *std::prev(next)));
    first = end;
  }
  return wider;
}

}  // namespace databuild::serve
