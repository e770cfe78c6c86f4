#include "databuild/graph/asset_table.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <tuple>

#include "databuild/graph/asset_shape.h"
#include "databuild/graph/branch_database.h"
#include "databuild/graph/pipeline.h"
#include "databuild/graph/thread_memory.h"

namespace databuild {
namespace {

std::vector<AssetKey> Keys(Rows rows) {
  std::vector<AssetKey> keys;
  while (rows.Next()) keys.push_back(rows.Int(0));
  return keys;
}

}  // namespace

AssetTable::AssetTable(Database& database, uint64_t memory, std::string scratch_folder)
    : database_(database),
      memory_(memory),
      stowed_(std::move(scratch_folder)),
      generation_(Decode<int64_t>(GetProperty(database, "generation")).value_or(0)),
      all_loaded_(generation_ == 0) {
  for (Rows row = database_.Query("SELECT asset_group, assets, generation FROM asset_groups");
       row.Next();) {
    groups_[row.Int(0)] = {row.Int(1), row.Int(2)};
  }
}

void AssetTable::Stow(Asset& asset) {
  for (StowableBytes* bytes : {&asset.analysis.links.bytes, &asset.analysis.lookups.bytes}) {
    if (link_bytes_ + edits_.size() * sizeof(Edit) < memory_) {
      link_bytes_ += bytes->size();
    } else if (!stowed_.is_stuck()) {
      bytes->Stow(stowed_);
    }
  }
}

void AssetTable::Unload() {
  families_.Clear();
  all_loaded_ = false;
  link_bytes_ = 0;
  ReturnThreadsFreeMemory();
}

AssetNode* AssetTable::Load(uint32_t id) {
  if (all_loaded_) return families_.Find(id).value_or(nullptr);
  {
    const std::shared_lock lock(mutex_);
    if (const std::optional<AssetNode*> found = families_.Find(id)) return *found;
  }
  const std::lock_guard lock(mutex_);
  if (const std::optional<AssetNode*> found = families_.Find(id)) return *found;
  AssetNode** link = &families_.Add(id);
  const AssetKey first = KeyOf(id, {});
  Rows row = database_.Query("SELECT key, record FROM assets WHERE key >= ? AND key < ?", first,
                             first + (1 << Specialization::kBits));
  while (row.Next()) {
    auto asset = DecodeRecord<Asset>(database_, row.Blob(1));
    if (!database_.status().ok()) break;
    asset.key = row.Int(0);
    Stow(asset);
    *link = families_.NewNode();
    **link = {std::move(asset)};
    link = &(*link)->next_in_family;
  }
  return *families_.Find(id);
}

Family AssetTable::FamilyOf(uint32_t id) { return Family(Load(id)); }

AssetNode* AssetTable::FindNode(AssetKey key) {
  AssetNode* node = Load(IdOf(key));
  while (node != nullptr && node->key != key) node = node->next_in_family;
  return node;
}

const Asset* AssetTable::Find(AssetKey key) { return FindNode(key); }

AssetNode*& AssetTable::LinkTo(AssetKey key) {
  Load(IdOf(key));
  AssetNode** link = &families_.Add(IdOf(key));
  while (*link != nullptr && (*link)->key < key) link = &(*link)->next_in_family;
  return *link;
}

bool AssetTable::IsEdited(AssetKey key) {
  const AssetNode* node = FindNode(key);
  return node != nullptr ? node->edit != AssetNode::kUnedited : removed_.contains(key);
}

uint32_t AssetTable::StartEdit(AssetKey key) {
  const AssetNode* node = FindNode(key);
  if (node != nullptr && node->edit != AssetNode::kUnedited) return node->edit;
  if (const auto removed = removed_.find(key); removed != removed_.end()) return removed->second;
  edits_.push_back({key, node != nullptr ? std::make_unique<Asset>(*node) : nullptr});
  return static_cast<uint32_t>(edits_.size() - 1);
}

Asset& AssetTable::Change(AssetKey key) {
  const uint32_t edit = StartEdit(key);
  AssetNode*& link = LinkTo(key);
  if (link == nullptr || link->key != key) {
    AssetNode* const node = families_.NewNode();
    node->key = key;
    node->next_in_family = std::exchange(link, node);
  }
  link->edit = edit;
  return *(edits_[edit].after = link);
}

void AssetTable::Remove(AssetKey key) {
  const uint32_t edit = StartEdit(key);
  edits_[edit].after = nullptr;
  removed_[key] = edit;
  AssetNode*& link = LinkTo(key);
  if (link != nullptr && link->key == key)
    families_.GiveBack(std::exchange(link, link->next_in_family));
}

void AssetTable::SaveEdit(const Edit& edit, ByteView record, std::deque<Reference>& references) {
  const auto account = [&](const Asset* asset, int change) {
    if (asset == nullptr) return std::vector<Lookup>();
    GroupState& group = groups_[asset->PackedGroup()];
    group = {group.assets + change, next_generation()};
    tallies_.Count(*asset, change);
    return asset->analysis.lookups.Unpack();
  };
  const std::vector<Lookup> before = account(edit.before.get(), -1);
  const std::vector<Lookup> after = account(edit.after, 1);
  for (const bool added : {false, true}) {
    for (const Lookup& lookup : added ? after : before) {
      if (!std::ranges::binary_search(added ? before : after, lookup))
        references.push_back({static_cast<int64_t>(lookup.name), edit.key, lookup.kind, added});
    }
  }
  if (edit.after == nullptr) return database_.Run("DELETE FROM assets WHERE key = ?", edit.key);
  database_.Run("REPLACE INTO assets VALUES(?, ?, ?, ?, ?)", edit.key, edit.after->PackedGroup(),
                next_generation(), edit.after->analysis.retry, record);
}

void AssetTable::Save() {
  const bool keeps_shape = KeepsShapeMark(database_, generation_, edits_);
  // Rows go in twice as fast in key order.
  tbb::parallel_sort(edits_, [](const Edit& a, const Edit& b) { return a.key < b.key; });
  std::deque<Reference> references;
  const auto encode_if_changed = [&](size_t index) {
    const Edit& edit = edits_[index];
    if (edit.after != nullptr) static_cast<AssetNode*>(edit.after)->edit = AssetNode::kUnedited;
    Bytes record = edit.after != nullptr ? Encode(*edit.after) : Bytes();
    const bool same = record == (edit.before != nullptr ? Encode(*edit.before) : Bytes());
    return same ? std::nullopt : std::optional(std::move(record));
  };
  PrepareAndConsume(edits_.size(), encode_if_changed,
                    [&](size_t index, const std::optional<Bytes>& record) {
                      if (record) SaveEdit(edits_[index], *record, references);
                    });
  edits_ = std::vector<Edit>();
  removed_.clear();
  tallies_.Save();

  tbb::parallel_sort(references, [](const Reference& a, const Reference& b) {
    return a.name != b.name   ? a.name < b.name
           : a.kind != b.kind ? a.kind < b.kind
                              : a.user < b.user;
  });
  for (const Reference& reference : references) {
    database_.Run(reference.added
                      ? "REPLACE INTO asset_references VALUES(?, ?, ?)"
                      : "DELETE FROM asset_references WHERE (name, kind, user) = (?, ?, ?)",
                  reference.name, LookupKind{reference.kind}, AssetKey{reference.user});
  }
  bool changed = false;
  for (const auto& [group, state] : groups_) {
    if (state.generation != next_generation()) continue;
    database_.Run("REPLACE INTO asset_groups VALUES(?, ?, ?)", group, state.assets,
                  state.generation);
    changed = true;
  }
  if (changed) SetProperty(database_, "generation", Encode(++generation_));
  if (changed && keeps_shape) CarryShapeMark(database_, generation_);
}

std::vector<AssetTable::User> AssetTable::UsersOf(uint64_t name) {
  std::vector<User> users;
  if (generation_ == 0) return users;
  for (Rows row = database_.Query("SELECT user, kind FROM asset_references WHERE name = ?", name);
       row.Next();) {
    users.push_back({row.Int(0), static_cast<LookupKind>(row.Int(1))});
  }
  return users;
}

std::vector<AssetKey> AssetTable::ChangedSince(int64_t group, int64_t generation) {
  return Keys(database_.Query("SELECT key FROM assets WHERE asset_group = ? AND generation > ?",
                              group, generation));
}

std::vector<const Asset*> AssetTable::Select(const std::function<bool(const Group&)>& wanted) {
  std::vector<const Asset*> assets;
  for (const auto& [group, state] : groups_) {
    if (group == 0 || !wanted(Group::Unpack(group))) continue;
    for (const AssetKey key : ChangedSince(group, 0)) {
      if (const Asset* asset = Find(key)) assets.push_back(asset);
    }
  }
  std::ranges::sort(assets, {},
                    [](const Asset* asset) { return std::string_view(asset->file.path); });
  return assets;
}

std::vector<AssetKey> AssetTable::ToRetry() {
  return Keys(database_.Query("SELECT key FROM assets WHERE retry = 1"));
}

void AssetTable::ForEachSaved(const std::function<void(const Asset&)>& visit) {
  for (Rows row = database_.Query("SELECT key, record FROM assets"); row.Next();) {
    auto asset = DecodeRecord<Asset>(database_, row.Blob(1));
    asset.key = row.Int(0);
    if (database_.status().ok()) visit(asset);
  }
}

}  // namespace databuild
