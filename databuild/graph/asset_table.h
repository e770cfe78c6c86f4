#pragma once
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/platform/shared_mutex.h"
#include "databuild/graph/asset.h"
#include "databuild/graph/family_index.h"
#include "databuild/graph/tallies.h"
#include "store/database.h"

namespace databuild {

struct GroupState {
  int64_t assets = 0;
  /// The last generation in which one of them changed.
  int64_t generation = 0;
};

/// The branch's assets, loaded as they are asked for, and the edits to them until Save.
/// FamilyOf and Find may be called from many threads at once; no other method may run beside them.
class AssetTable {
 public:
  struct Edit {
    AssetKey key = 0;
    /// Null when the asset is new.
    std::unique_ptr<Asset> before;
    /// Null when it has been removed.
    Asset* after = nullptr;
  };

  struct User {
    AssetKey key = 0;
    LookupKind kind = LookupKind::kContent;
  };

  /// Once links and edits take `memory` bytes, links go to a scratch file in `scratch_folder`.
  explicit AssetTable(Database& database, uint64_t memory = UINT64_MAX,
                      std::string scratch_folder = "");

  Family FamilyOf(uint32_t id);
  const Asset* Find(AssetKey key);

  /// Counts the asset's links against the table's memory. Any thread may call it, for its own
  /// asset.
  void Stow(Asset& asset);
  /// Lets go of all that is in memory, after a Save. Every pointer to an asset is then invalid.
  void Unload();

  /// For a thread that must use the database itself, while others may be loading.
  std::unique_lock<SharedMutex> LockDatabase() { return std::unique_lock(mutex_); }

  /// Makes the asset when there is none.
  Asset& Change(AssetKey key);
  void Remove(AssetKey key);
  bool IsEdited(AssetKey key);
  /// Its place in `edits`. It must have been changed, and not removed.
  uint32_t EditOf(AssetKey key) { return FindNode(key)->edit; }
  /// In the order made. Change and Remove may add to it.
  const std::vector<Edit>& edits() const { return edits_; }
  /// Writes the edits that changed something as a new generation, and forgets them.
  void Save();

  /// The generation that the next Save writes.
  int64_t next_generation() const { return generation_ + 1; }
  /// These read what was last saved.
  const std::map<int64_t, GroupState>& groups() const { return groups_; }
  Tallies& tallies() { return tallies_; }
  std::vector<User> UsersOf(uint64_t name);
  std::vector<AssetKey> ChangedSince(int64_t group, int64_t generation);
  std::vector<AssetKey> ToRetry();
  /// The assets of the groups that are built and that `wanted` accepts, in path order.
  std::vector<const Asset*> Select(const std::function<bool(const Group&)>& wanted);
  /// Keeps nothing in memory. `visit` must not use the table.
  void ForEachSaved(const std::function<void(const Asset&)>& visit);

 private:
  struct Reference {
    int64_t name;
    AssetKey user : 48;
    LookupKind kind : 8;
    bool added : 1;
  };

  AssetNode* Load(uint32_t id);
  AssetNode* FindNode(AssetKey key);
  /// The link that leads to the key's node, or to where that would go.
  AssetNode*& LinkTo(AssetKey key);
  uint32_t StartEdit(AssetKey key);
  void SaveEdit(const Edit& edit, ByteView record, std::deque<Reference>& references);

  Database& database_;
  const uint64_t memory_;
  std::atomic<uint64_t> link_bytes_ = 0;
  ScratchFile stowed_;
  Tallies tallies_{database_};
  int64_t generation_;
  std::map<int64_t, GroupState> groups_;
  SharedMutex mutex_;  // Guards families_, and database_ while threads load.
  FamilyIndex families_;
  /// The table was empty at the start, so memory holds all of it.
  bool all_loaded_;
  std::vector<Edit> edits_;
  /// The edits of those that have no node to hold their place.
  std::unordered_map<AssetKey, uint32_t> removed_;
};

}  // namespace databuild
