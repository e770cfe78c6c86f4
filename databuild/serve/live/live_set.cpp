#include "databuild/serve/live/live_set.h"

#include <algorithm>

#include "core/platform/identity.h"
#include "core/wire.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/graph/branch_database.h"
#include "databuild/ship/manifest_writer.h"

namespace databuild::serve {

bool MayPass(const Diagnostic& fault) {
  constexpr std::string_view kCodes[] = {codes::kIo,
                                         codes::kUnreadable,
                                         codes::kDatabase,
                                         codes::kDatabaseDamaged,
                                         codes::kSourceChanged,
                                         codes::kMissingBlob,
                                         codes::kOutOfMemory,
                                         codes::kProjectChanged,
                                         codes::kRepositoryUnavailable};
  return std::ranges::count(kCodes, fault.code) > 0;
}

Bytes DatabaseIdentity(Engine& engine) {
  constexpr std::string_view kMark = "served as";
  if (GetProperty(*engine.branch, kMark).empty()) SetProperty(*engine.branch, kMark, RandomHex(8));
  return engine.sources.branch + GetProperty(*engine.branch, kMark);
}

std::vector<uint32_t> LiveSet::ChangedMembers(Engine& engine, bool project_changed) {
  const Bytes database = DatabaseIdentity(engine);
  const std::map<int64_t, GroupState> before = std::exchange(groups_, engine.graph.assets.groups());
  bool all = std::exchange(database_, database) != database || project_changed ||
             before.size() != groups_.size();
  std::vector<uint32_t> ids;
  for (const auto& [group, state] : groups_) {
    const auto old = before.find(group);
    all = all || old == before.end() || old->second.assets != state.assets;
    if (all || old->second.generation == state.generation) continue;
    for (const AssetKey key : engine.graph.assets.ChangedSince(group, old->second.generation)) {
      const Asset* asset = engine.graph.assets.Find(key);
      // A removal leaves no row to find, and an addition may have hidden it from the count.
      all = all || asset == nullptr || asset->changes.empty();
      if (members_.contains(IdOf(key))) ids.push_back(IdOf(key));
    }
  }
  if (all) {
    ids.clear();
    for (const auto& [id, guid] : members_) ids.push_back(id);
  }
  // A part's failure is its parent's, and a suggestion for a missing name may have changed.
  const bool any_changed = !ids.empty();
  for (const auto& [id, found] : diagnostics_) {
    if (any_changed || std::ranges::any_of(found, MayPass)) ids.push_back(id);
  }
  return ids;
}

Status LiveSet::Refresh(Engine& engine, BuildPass& pass, bool project_changed) {
  pass_ = &pass;
  plan_ = pass.plan();
  return Build(engine, ChangedMembers(engine, project_changed), {});
}

Status LiveSet::Add(Engine& engine, std::vector<uint32_t> ids,
                    const std::set<Digest>& needs_bytes) {
  // One that failed is tried again, as the fault may have been the machine's.
  if (needs_bytes.empty())
    std::erase_if(
        ids, [&](uint32_t id) { return members_.contains(id) && !kept_.contains(members_[id]); });
  Status built = Build(engine, std::move(ids), needs_bytes);
  if (!built.ok()) Distrust();
  return built;
}

Status LiveSet::Compile(Engine& engine, const std::vector<uint32_t>& ids,
                        const std::set<Digest>& needs_bytes) {
  Selection selection;
  for (const uint32_t id : ids) {
    if (const Asset* asset = Chosen(engine, id)) selection.AddAsset(engine.graph, *asset);
  }
  BlobFilter wanted;
  if (!needs_bytes.empty())
    wanted = [&](TypeId, const Digest& digest) { return needs_bytes.contains(digest); };
  return Compile(selection, wanted);
}

Status LiveSet::Compile(const Selection& selection, BlobFilter needs_bytes) {
  DB_ASSIGN(const size_t compiled, pass_->Compile(selection, std::move(needs_bytes)));
  compiled_ += compiled;
  return {};
}

const Asset* LiveSet::Chosen(Engine& engine, uint32_t id) const {
  return ChosenFile(engine.graph, id, configuration());
}

std::optional<CompiledRow> LiveSet::RowOf(Engine& engine, const Asset& asset) const {
  const auto slice = plan_.slices[0].find(asset.traits->type);
  if (slice == plan_.slices[0].end()) return std::nullopt;
  return engine.results.rows.Find(slice->second.compiler, asset.key);
}

void LiveSet::Distrust() {
  database_.clear();
  store_.clear();
}

Status LiveSet::Build(Engine& engine, std::vector<uint32_t> ids,
                      const std::set<Digest>& needs_bytes) {
  AssetDiagnostics stored(engine.graph);
  while (!ids.empty()) {
    for (const uint32_t id : ids) members_.try_emplace(id);
    DB_TRY(Compile(engine, ids, needs_bytes));
    for (const uint32_t id : std::exchange(ids, {})) {
      const Asset* asset = Chosen(engine, id);
      const Guid old = std::exchange(members_[id], asset != nullptr ? asset->guid() : Guid{});
      if (old != members_[id] && entries_.contains(old)) orphans_.insert(old);
      diagnostics_.erase(id);
      kept_.erase(old);
      if (asset == nullptr) continue;
      std::optional<CompiledRow> row = RowOf(engine, *asset);
      if (!row) return engine.branch->status();
      if (row->noisy) {
        DropWaived(engine.graph, asset, {configuration().target.name},
                   diagnostics_[id] = stored.Of(*asset, &*row));
      }
      const BuilderInfo& info = engine.graph.BuilderOf(*asset).info();
      types_[info.type_id] = {info.type_id, info.type,
                              plan_.slices[0].at(info.type_id).output_suffix};
      ManifestEntry entry = ToManifestEntry(*row, info.makes_packages);
      orphans_.erase(entry.guid);
      if (entry.failed) kept_.insert(entry.guid);
      if (entry.failed && entries_.contains(entry.guid)) continue;
      for (const ManifestReference& reference : entry.references) {
        if (!reference.weak && members_.try_emplace(reference.target.id()).second)
          ids.push_back(reference.target.id());
      }
      Put(std::move(entry));
    }
  }
  return engine.branch->status();
}

void LiveSet::Put(ManifestEntry entry) {
  const auto [place, added] = entries_.try_emplace(entry.guid);
  if (!added && Encode(place->second) == Encode(entry)) return;
  Shards& shards = shards_[entry.guid.type()];
  shards.entries += added ? 1 : 0;
  shards.changed_ids.insert(entry.guid.id());
  place->second = std::move(entry);
}

// One stays for as long as a last good version refers to it.
void LiveSet::DropOrphans() {
  if (orphans_.empty()) return;
  bool complete = true;
  const std::vector<Guid> needed = Closure({kept_.begin(), kept_.end()}, complete);
  std::erase_if(orphans_, [&](Guid guid) {
    if (std::ranges::binary_search(needed, guid)) return false;
    entries_.erase(guid);
    --shards_[guid.type()].entries;
    shards_[guid.type()].changed_ids.insert(guid.id());
    return true;
  });
}

Status LiveSet::WriteShards(Engine& engine, TypeId type, Shards& shards) {
  const int bits = ShardBits(shards.entries);
  const uint64_t span = uint64_t{1} << (32 - bits);
  std::set<uint32_t> due;
  for (const uint32_t id : shards.changed_ids) due.insert(static_cast<uint32_t>(id / span * span));
  if (bits != shards.bits) {
    shards.written.clear();
    for (uint64_t first = 0; first >> 32 == 0; first += span)
      due.insert(static_cast<uint32_t>(first));
  }
  for (const uint32_t first : due) {
    std::vector<ManifestEntry> entries;
    const auto end =
        entries_.upper_bound(Guid::Make(type, static_cast<uint32_t>(first + span - 1)));
    for (auto entry = entries_.lower_bound(Guid::Make(type, first)); entry != end; ++entry)
      entries.push_back(entry->second);
    shards.written.erase(first);
    if (entries.empty()) continue;
    DB_ASSIGN(shards.written[first], StoreShard(*engine.store, first, entries));
  }
  shards.bits = bits;
  shards.changed_ids.clear();
  return {};
}

Result<Bytes> LiveSet::WriteManifest(Engine& engine) {
  DropOrphans();
  // A store that has lost blobs, or is another, may lack the shards.
  const bool other_store =
      std::exchange(store_, engine.store->Identity()) != engine.store->Identity();
  ManifestRoot root;
  for (auto& [type, shards] : shards_) {
    if (other_store) shards.bits = -1;
    DB_TRY(WriteShards(engine, type, shards));
    if (shards.written.empty()) continue;
    root.types.push_back(types_.at(type));
    for (const auto& [first, shard] : shards.written) root.types.back().shards.push_back(shard);
  }
  return EncodeManifestRoot(root);
}

std::vector<uint32_t> LiveSet::Unbuilt(Engine& engine) const {
  std::vector<uint32_t> ids;
  for (const auto& [compiler, groups] : plan_.groups) {
    for (const int64_t group : groups) {
      for (const AssetKey key : engine.graph.assets.ChangedSince(
               group, engine.results.rows.BuiltThrough(compiler, group)))
        ids.push_back(IdOf(key));
    }
  }
  return ids;
}

const ManifestEntry* LiveSet::Find(Guid guid) const {
  const auto found = entries_.find(guid);
  return found != entries_.end() ? &found->second : nullptr;
}

const ManifestEntry* LiveSet::FindBlob(const Digest& digest) const {
  const auto found =
      std::ranges::find(entries_, digest, [](const auto& entry) { return entry.second.digest; });
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<Guid> LiveSet::Closure(const std::vector<Guid>& roots, bool& complete) const {
  std::unordered_set<Guid> seen(roots.begin(), roots.end());
  std::vector<Guid> members(seen.begin(), seen.end());
  for (size_t next = 0; next < members.size(); ++next) {
    const ManifestEntry* entry = Find(members[next]);
    complete = complete && entry != nullptr;
    if (entry == nullptr) continue;
    for (const ManifestReference& reference : entry->references) {
      if (!reference.weak && seen.insert(reference.target).second)
        members.push_back(reference.target);
    }
  }
  std::erase_if(members, [&](Guid guid) { return !entries_.contains(guid); });
  std::ranges::sort(members);
  return members;
}

}  // namespace databuild::serve
