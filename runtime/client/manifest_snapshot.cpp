#include "runtime/client/manifest_snapshot.h"

#include <map>
#include <unordered_map>

#include "core/text.h"
#include "formats/id_file.h"

namespace databuild::client {
namespace {

class Shard {
 public:
  explicit Shard(const Digest& digest) : digest_(digest) {}

  const Digest& digest() const { return digest_; }

  // Not under the lock, where a download would hold up a load that has been cancelled.
  Status Load(Source& source, const std::stop_token& stop) {
    if (loaded_) return {};
    DB_ASSIGN(const Bytes bytes, source.ReadBlob(digest_, std::nullopt, stop));
    const std::lock_guard lock(mutex_);
    if (loaded_) return {};
    DB_ASSIGN(entries_, DecodeManifestShard(bytes));
    loaded_ = true;
    return {};
  }

  const ManifestEntry* Find(Guid guid) const {
    const auto found = std::ranges::lower_bound(entries_, guid, {}, &ManifestEntry::guid);
    return found != entries_.end() && found->guid == guid ? &*found : nullptr;
  }

  const ManifestEntry* FindPath(const std::string& folded) {
    if (!loaded_) return nullptr;
    const std::lock_guard lock(mutex_);
    if (by_path_.empty()) {
      for (const ManifestEntry& entry : entries_) by_path_.emplace(Fold(entry.path), &entry);
    }
    const auto found = by_path_.find(folded);
    return found != by_path_.end() ? found->second : nullptr;
  }

 private:
  const Digest digest_;
  std::mutex mutex_;
  std::atomic<bool> loaded_ = false;
  std::vector<ManifestEntry> entries_;                             // Constant once loaded.
  std::unordered_map<std::string, const ManifestEntry*> by_path_;  // Guarded by mutex_.
};

class ManifestSnapshot final : public Snapshot {
 public:
  ManifestSnapshot(const Digest& digest, const ManifestRoot& root, Source& source,
                   const ManifestSnapshot* previous)
      : Snapshot(digest), source_(source) {
    for (const ManifestType& type : root.types) {
      types_.push_back(type.id);
      for (const ManifestShard& shard : type.shards) {
        const Guid first = Guid::Make(type.id, shard.first_id);
        std::shared_ptr<Shard> same = previous ? previous->Holding(first, shard.digest) : nullptr;
        shards_[first] = same ? std::move(same) : std::make_shared<Shard>(shard.digest);
      }
    }
  }

  Result<const ManifestEntry*> Find(Guid guid, const std::stop_token& stop) const override {
    auto place = shards_.upper_bound(guid);
    if (place == shards_.begin() || (--place)->first.type() != guid.type()) return nullptr;
    DB_TRY(place->second->Load(source_, stop));
    return place->second->Find(guid);
  }

  Result<const ManifestEntry*> FindPath(const std::string& folded,
                                        const std::stop_token& stop) const override {
    if (const ManifestEntry* entry = FindPathAtHand(folded)) return entry;
    // Unless it has been moved, its id comes from its path, and leaves one shard of each type.
    const uint32_t id = IdFile::NaturalId(folded);
    for (const TypeId type : types_) {
      DB_ASSIGN(const ManifestEntry* entry, Find(Guid::Make(type, id), stop));
      if (entry != nullptr && Fold(entry->path) == folded) return entry;
    }
    for (const auto& [first, shard] : shards_) {
      DB_TRY(shard->Load(source_, stop));
      if (const ManifestEntry* entry = shard->FindPath(folded)) return entry;
    }
    return nullptr;
  }

  const ManifestEntry* FindPathAtHand(const std::string& folded) const override {
    for (const auto& [first, shard] : shards_) {
      if (const ManifestEntry* entry = shard->FindPath(folded)) return entry;
    }
    return nullptr;
  }

  Diagnostic Lacks(const std::string& name) const override {
    return Error(codes::kNoSuchAsset, "'" + name + "' is not in this manifest",
                 "see `databuild explain PATH`");
  }

  Result<Bytes> Read(const ManifestEntry& entry, const std::stop_token& stop) const override {
    return source_.ReadBlob(entry.digest, entry.size, stop);
  }

  bool HasLocally(const ManifestEntry& entry) const override {
    return !entry.failed && source_.HasLocally(entry.digest, entry.size);
  }

  std::vector<GuidRange> ChangedIn(const Snapshot& newer) const override {
    std::vector<GuidRange> ranges;
    for (auto next = shards_.begin(); next != shards_.end();) {
      const auto& [first, shard] = *next++;
      if (static_cast<const ManifestSnapshot&>(newer).Holding(first, shard->digest())) continue;
      ranges.push_back({first, {next != shards_.end() ? next->first.value - 1 : UINT64_MAX}});
    }
    return ranges;
  }

 private:
  std::shared_ptr<Shard> Holding(Guid first, const Digest& digest) const {
    const auto found = shards_.find(first);
    return found != shards_.end() && found->second->digest() == digest ? found->second : nullptr;
  }

  Source& source_;
  std::vector<TypeId> types_;
  /// By the first GUID that each may hold.
  std::map<Guid, std::shared_ptr<Shard>> shards_;
};

}  // namespace

Result<SnapshotPointer> MakeManifestSnapshot(ByteView root, Source& source,
                                             const Snapshot* previous) {
  DB_ASSIGN(const ManifestRoot decoded, DecodeManifestRoot(root));
  return std::make_shared<ManifestSnapshot>(Sha256(root), decoded, source,
                                            static_cast<const ManifestSnapshot*>(previous));
}

}  // namespace databuild::client
