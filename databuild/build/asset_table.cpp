#include "databuild/build/asset_table.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <tuple>

#include "databuild/build/branch_database.h"

namespace databuild {
namespace {

auto PlaceIn(AssetTable::Family& family, AssetKey key) {
  return std::ranges::find_if(family, [&](const auto& member) { return member->key >= key; });
}

std::vector<AssetKey> Keys(Rows rows) {
  std::vector<AssetKey> keys;
  while (rows.Next()) keys.push_back(rows.Int(0));
  return keys;
}

}  // namespace

AssetTable::AssetTable(Database& database)
    : database_(database),
      generation_(Decode<int64_t>(GetProperty(database, "generation")).value_or(0)),
      all_loaded_(generation_ == 0) {
  for (Rows row = database_.Query("SELECT asset_group, assets, generation FROM asset_groups");
       row.Next();) {
    groups_[row.Int(0)] = {row.Int(1), row.Int(2)};
  }
}

AssetTable::Family& AssetTable::Load(uint32_t id) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = families_.find(id); found != families_.end()) return found->second;
  }
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = families_.try_emplace(id);
  if (!is_new || all_loaded_) return place->second;
  const AssetKey first = KeyOf(id, {});
  Rows row = database_.Query("SELECT key, record FROM assets WHERE key >= ? AND key < ?", first,
                             first + (1 << Specialization::kBits));
  while (row.Next()) {
    auto asset = std::make_unique<Asset>(DecodeRecord<Asset>(database_, row.Blob(1)));
    asset->key = row.Int(0);
    if (database_.status().ok()) place->second.push_back(std::move(asset));
  }
  return place->second;
}

const AssetTable::Family& AssetTable::FamilyOf(uint32_t id) { return Load(id); }

const Asset* AssetTable::Find(AssetKey key) {
  Family& family = Load(IdOf(key));
  const auto place = PlaceIn(family, key);
  return place != family.end() && (*place)->key == key ? place->get() : nullptr;
}

AssetTable::Edit& AssetTable::StartEdit(AssetKey key) {
  const auto [index, is_first] = edit_index_.try_emplace(key, edits_.size());
  if (is_first) {
    const Asset* existing = Find(key);
    edits_.push_back({key, existing != nullptr ? std::make_unique<Asset>(*existing) : nullptr});
  }
  return edits_[index->second];
}

Asset& AssetTable::Change(AssetKey key) {
  Edit& edit = StartEdit(key);
  if (edit.after != nullptr) return *edit.after;
  Family& family = Load(IdOf(key));
  auto place = PlaceIn(family, key);
  if (place == family.end() || (*place)->key != key) {
    place = family.insert(place, std::make_unique<Asset>());
    (*place)->key = key;
  }
  edit.after = place->get();
  return *edit.after;
}

void AssetTable::Remove(AssetKey key) {
  StartEdit(key).after = nullptr;
  std::erase_if(Load(IdOf(key)), [&](const auto& member) { return member->key == key; });
}

void AssetTable::SaveEdit(const Edit& edit, std::vector<Reference>& references) {
  const Bytes record = edit.after != nullptr ? Encode(*edit.after) : Bytes();
  if (record == (edit.before != nullptr ? Encode(*edit.before) : Bytes())) return;

  const auto account = [&](const Asset* asset, const Asset* other, bool added) {
    if (asset == nullptr) return;
    GroupState& group = groups_[asset->PackedGroup()];
    group = {group.assets + (added ? 1 : -1), next_generation()};
    for (const Lookup& lookup : asset->analysis.lookups) {
      if (other != nullptr && std::ranges::binary_search(other->analysis.lookups, lookup)) continue;
      references.push_back({static_cast<int64_t>(lookup.name), lookup.kind, edit.key, added});
    }
  };
  account(edit.before.get(), edit.after, false);
  account(edit.after, edit.before.get(), true);
  if (edit.after == nullptr) return database_.Run("DELETE FROM assets WHERE key = ?", edit.key);
  database_.Run("REPLACE INTO assets VALUES(?, ?, ?, ?, ?)", edit.key, edit.after->PackedGroup(),
                next_generation(), edit.after->analysis.retry, record);
}

void AssetTable::Save() {
  // Rows go in twice as fast in key order.
  tbb::parallel_sort(edits_, [](const Edit& a, const Edit& b) { return a.key < b.key; });
  std::vector<Reference> references;
  for (const Edit& edit : edits_) SaveEdit(edit, references);
  edits_.clear();
  edit_index_ = {};

  tbb::parallel_sort(references, [](const Reference& a, const Reference& b) {
    return std::tie(a.name, a.kind, a.user) < std::tie(b.name, b.kind, b.user);
  });
  for (const Reference& reference : references) {
    database_.Run(reference.added
                      ? "REPLACE INTO asset_references VALUES(?, ?, ?)"
                      : "DELETE FROM asset_references WHERE (name, kind, user) = (?, ?, ?)",
                  reference.name, reference.kind, reference.user);
  }
  bool changed = false;
  for (const auto& [group, state] : groups_) {
    if (state.generation != next_generation()) continue;
    database_.Run("REPLACE INTO asset_groups VALUES(?, ?, ?)", group, state.assets,
                  state.generation);
    changed = true;
  }
  if (changed) SetProperty(database_, "generation", Encode(++generation_));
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
