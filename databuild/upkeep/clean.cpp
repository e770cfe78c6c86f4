#include "databuild/upkeep/clean.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/lock_file.h"
#include "core/platform/system.h"
#include "databuild/build/branch_database.h"
#include "databuild/build/cache_keys.h"
#include "databuild/build/workspace.h"
#include "databuild/upkeep/manifest_pin.h"
#include "databuild/working_copy/downloads.h"
#include "store/remove_database.h"
#include "store/store_cleaner.h"

namespace databuild {
namespace {

Status AddBranchRoots(const OpenProject& open, const std::string& path, StoreRoots& roots) {
  DB_ASSIGN(const auto database, OpenBranchFile(path));
  database->Begin();
  AssetTable assets(*database);
  assets.ForEachSaved([&](const Asset& asset) {
    for (const StoredPart& part : asset.analysis.parts) {
      roots.blobs[part.digest] = true;
      if (part.origins) roots.blobs[*part.origins] = true;
    }
    if (open.builders().Find(asset.traits->type) == nullptr) return;
    const Hash& version = open.builders().VersionOf(asset.traits->type);
    for (size_t file = 0; file < asset.tree_size(); ++file)
      roots.scans[ScanKey(version, asset, file)] = true;
    if (!asset.analysis.parts.empty()) roots.scans[SplitKey(version, asset)] = true;
  });
  std::set<int64_t> groups;
  for (const auto& [group, state] : assets.groups()) groups.insert(group);
  CompiledTable compiled(*database);
  for (const auto& [id, compiler] : compiled.compilers())
    compiled.ForEachRow(id, groups,
                        [&](const CompiledRow& row) { roots.blobs[row.result.digest] = true; });
  return database->Commit();
}

class Cleaning {
 public:
  Cleaning(const OpenProject& open, const std::string& cache, const CleanRequest& request)
      : open_(open), state_(open.project().StateFolder()), cache_(cache), request_(request) {}

  Result<std::vector<DiskItem>> Run() {
    Measure();
    for (Removable& removable : removables_) {
      if (removable.modified / kNanosecondsPerSecond < request_.before) DB_TRY(Remove(removable));
    }
    if (request_.before > 0 || Excess() > 0) DB_TRY(CleanCache());
    // Only then what someone may come back to, oldest first.
    for (Removable& removable : removables_) {
      if (Excess() == 0 || removable.removed) continue;
      DB_TRY(Remove(removable));
      if (items_[removable.item].kind == "branch") DB_TRY(CleanCache());
    }
    for (const char* kind : {"manifests", "bundles"})
      items_.push_back({kind, "", DiskUse(JoinPath(state_, kind))});
    items_.push_back({"workspace", "", DiskUse(JoinPath(open_.project().root, kWorkspaceFolder))});
    std::erase_if(items_, [](const DiskItem& item) { return item.bytes == 0; });
    return std::move(items_);
  }

 private:
  struct Removable {
    std::string path;
    int64_t modified = 0;
    size_t item = 0;
    bool removed = false;
  };

  void Measure() {
    items_.push_back({"cache", "", DiskUse(cache_)});
    const std::string current = BranchDatabasePath(state_, BranchNameOf(open_.project()));
    for (const FolderEntry& file : FilesIn(state_ + "/branches", ".db")) {
      const std::string_view name = FileNameOf(file.name);
      items_.push_back({"branch",
                        std::string(name.substr(0, std::min(name.rfind('-'), name.rfind('.')))),
                        file.status.size});
      branches_.push_back(file.name);
      if (file.name != current)
        removables_.push_back({file.name, file.status.modified, items_.size() - 1});
    }
    for (const auto& [kind, name] : {std::pair("downloads", "downloads"),
                                     {"logs", "assertions.db"},
                                     {"logs", "load-times"},
                                     {"logs", "manifest-history"},
                                     {"logs", "quarantine"}}) {
      const std::string path = JoinPath(state_, name);
      const std::vector<FolderEntry> inside = FilesIn(path, "");
      const std::optional<FileStatus> newest =
          inside.empty() ? StatusOf(path) : inside.back().status;
      if (!newest) continue;
      items_.push_back({kind, name, DiskUse(path)});
      // A server has its log open.
      if (!IsFile(path + "-wal"))
        removables_.push_back({path, newest->modified, items_.size() - 1});
    }
    std::ranges::sort(removables_, {}, &Removable::modified);
  }

  uint64_t Excess() const {
    uint64_t used = 0;
    for (const DiskItem& item : items_) used += item.bytes - item.freed;
    return used - std::min(used, request_.size.value_or(used));
  }

  Status Remove(Removable& removable) {
    removable.removed = true;
    DiskItem& item = items_[removable.item];
    item.freed = item.bytes;
    std::erase(branches_, removable.path);
    if (request_.dry_run) return {};
    std::optional<File> workspace_lock;
    if (Binding::ExistsIn(open_.project().root)) {
      DB_ASSIGN(workspace_lock,
                WaitForLock(JoinPath(open_.project().root, kWorkspaceFolder) + "/lock", nullptr));
    }
    return item.kind == "branch" ? RemoveDatabase(removable.path) : RemovePath(removable.path);
  }

  Result<Bytes> Identity() const {
    DB_ASSIGN(const auto store, BranchlessStore::Open(cache_));
    return store->Identity();
  }

  Result<StoreRoots> Roots() const {
    StoreRoots roots;
    for (const std::string& path : branches_) DB_TRY(AddBranchRoots(open_, path, roots));
    DB_ASSIGN(const auto store, BranchlessStore::Open(cache_));
    const auto keep = [&](const Digest& digest) { roots.blobs[digest] = true; };
    // What a damaged one names is of no use.
    for (const FolderEntry& file : FilesIn(state_ + "/manifests", ".manifest"))
      static_cast<void>(ForEachBlobOf(file.name, *store, keep));
    DB_ASSIGN(const std::vector<Bytes> served, ManifestPin::HeldIn(cache_));
    for (const Bytes& root : served) static_cast<void>(ForEachBlobOfRoot(root, *store, keep));
    return roots;
  }

  Status CleanCache() {
    DB_ASSIGN(const Bytes before, Identity());
    DB_ASSIGN(StoreRoots roots, Roots());
    DiskItem& item = items_[0];
    if (request_.dry_run) item.freed = 0;
    DB_ASSIGN(const Cleaned cleaned,
              CleanStore(cache_, std::move(roots), {request_.before, Excess(), request_.dry_run}));
    item.freed =
        std::min(item.bytes, request_.dry_run ? cleaned.bytes
                                              : item.bytes - std::min(item.bytes, DiskUse(cache_)));
    DB_ASSIGN(const Bytes after, Identity());
    if (after == before) return {};
    for (const std::string& path : branches_) DB_TRY(VouchForStore(path, before, after));
    return {};
  }

  const OpenProject& open_;
  const std::string state_;
  const std::string& cache_;
  const CleanRequest& request_;
  /// The cache is first.
  std::vector<DiskItem> items_;
  std::vector<Removable> removables_;
  std::vector<std::string> branches_;
};

}  // namespace

Result<std::vector<DiskItem>> Clean(const OpenProject& open, const std::string& cache,
                                    const CleanRequest& request) {
  return Cleaning(open, cache, request).Run();
}

Result<uint64_t> KeepCacheWithinLimit(const OpenProject& open, const std::string& cache) {
  const uint64_t limit = open.project().cache_limit;
  const uint64_t used = DiskUse(cache);
  if (used <= limit) return 0;
  // When what is in use passes the limit by itself, not every build should pay for finding that
  // out.
  const std::string mark = cache + "/cleaned-to";
  const Result<Bytes> marked = ReadFile(mark);
  if (marked.ok() && used < Decode<uint64_t>(*marked).value_or(0) + limit / 10) return 0;
  DB_ASSIGN(const std::optional<StateLock> lock, StateLock::Try(open.project(), cache));
  if (!lock) return 0;
  DB_ASSIGN(const std::vector<DiskItem> items, Clean(open, cache, {.size = limit / 5 * 4}));
  DB_TRY(WriteFile(mark, Encode(DiskUse(cache)), Durability::kLazy));
  uint64_t freed = 0;
  for (const DiskItem& item : items) freed += item.freed;
  return freed;
}

}  // namespace databuild
