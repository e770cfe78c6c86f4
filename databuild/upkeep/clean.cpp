#include "databuild/upkeep/clean.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/lock_file.h"
#include "core/platform/sharing.h"
#include "core/platform/system.h"
#include "databuild/driver/engine.h"
#include "databuild/graph/branch_database.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/upkeep/manifest_pin.h"
#include "databuild/workspace/checkout.h"
#include "databuild/workspace/downloads.h"
#include "store/remove_database.h"
#include "store/store_cleaner.h"
#include "store/store_files.h"

namespace databuild {
namespace {

Status AddBranchRoots(const OpenProject& open, const std::string& path, Opening opening,
                      StoreRoots& roots) {
  DB_ASSIGN(const auto database, OpenBranchFile(path, opening));
  database->Begin();
  AssetTable assets(*database);
  assets.ForEachSaved([&](const Asset& asset) {
    for (const StoredPart& part : asset.analysis.parts) {
      roots.blobs[part.digest] = true;
      if (part.origins) roots.blobs[*part.origins] = true;
    }
    for (const IncludedFile& included : asset.analysis.includes) {
      if (included.content == IncludedFile::Content::kResult)
        roots.blobs[included.file.digest] = true;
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
      : open_(open), state_(open.project().state()), cache_(cache), request_(request) {}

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
    items_.push_back({"manifests", "", DiskUse(state_.Manifests().folder)});
    items_.push_back({"bundles", "", DiskUse(state_.Bundles())});
    items_.push_back({"workspace", "", DiskUse(JoinPath(open_.project().root, kWorkspaceFolder))});
    std::erase_if(items_, [](const DiskItem& item) { return item.bytes == 0; });
    return std::move(items_);
  }

 private:
  struct Removable {
    std::vector<FolderEntry> files;
    int64_t modified = 0;
    size_t item = 0;
    bool removed = false;
  };

  Opening opening() const { return request_.dry_run ? Opening::kToLook : Opening::kToWrite; }

  void Offer(const char* kind, std::string_view name, std::vector<FolderEntry> files,
             bool in_use = false) {
    if (files.empty()) return;
    items_.push_back({kind, std::string(name), SizeOf(files)});
    if (in_use) return;
    const int64_t newest = std::ranges::max(files, {}, [](const FolderEntry& file) {
                             return file.status.modified;
                           }).status.modified;
    removables_.push_back({std::move(files), newest, items_.size() - 1});
  }

  // Each by a name that only DataBuild gives, since people's files may lie beside them.
  void Measure() {
    items_.push_back({"cache", "", SizeOf(StoreFilesIn(cache_))});
    const std::string current = BranchDatabasePath(state_, BranchNameOf(open_.project()));
    for (const FolderEntry& file : BranchFilesIn(state_)) {
      const std::string_view name = FileNameOf(file.name);
      Offer("branch", name.substr(0, std::min(name.rfind('-'), name.rfind('.'))), {file},
            file.name == current);
      branches_.push_back(file.name);
    }
    Offer("downloads", "downloads", StoreFilesIn(state_.Downloads()));
    const std::string assertions = state_.Assertions();
    // A server has its log open.
    if (const std::optional<FileStatus> status = StatusOf(assertions))
      Offer("logs", FileNameOf(assertions), {{assertions, *status}}, IsFile(assertions + "-wal"));
    Offer("logs", "load-times", ConfigurationFilesIn(state_.LoadTimes()));
    Offer("logs", "manifest-history", ConfigurationFilesIn(state_.ManifestHistory()));
    Offer("shipped", "gate", ConfigurationFilesIn(state_.GateMemories()));
    Offer("shipped", "blocks", ConfigurationFilesIn(state_.BundleMemories()));
    std::vector<FolderEntry> results = FilesIn(state_.Quarantine(), "");
    std::erase_if(results,
                  [](const FolderEntry& file) { return !Digest::Parse(FileNameOf(file.name)); });
    Offer("logs", "quarantine", std::move(results));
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
    std::erase(branches_, removable.files[0].name);
    if (request_.dry_run) return {};
    std::optional<File> workspace_lock;
    if (Binding::ExistsIn(open_.project().root)) {
      DB_ASSIGN(workspace_lock,
                WaitForLock(JoinPath(open_.project().root, kWorkspaceFolder) + "/lock", nullptr));
    }
    for (const FolderEntry& file : removable.files) {
      DB_TRY(item.kind == "branch" ? RemoveDatabase(file.name) : RemovePath(file.name));
      std::string above(FolderOf(file.name));
      while (above != state_.folder() && RemoveEmptyFolder(above))
        above = std::string(FolderOf(above));
    }
    return {};
  }

  Result<Bytes> Identity() const {
    if (request_.dry_run) return Bytes();
    DB_ASSIGN(const auto store, BranchlessStore::Open(cache_));
    return store->Identity();
  }

  Result<StoreRoots> Roots() const {
    StoreRoots roots;
    for (const std::string& path : branches_) DB_TRY(AddBranchRoots(open_, path, opening(), roots));
    DB_ASSIGN(const auto store, BranchlessStore::Open(cache_, opening()));
    const auto keep = [&](const Digest& digest) { roots.blobs[digest] = true; };
    // What a damaged one names is of no use.
    for (const FolderEntry& file : ConfigurationFilesIn(state_.Manifests()))
      static_cast<void>(ForEachBlobOf(file.name, *store, keep));
    DB_ASSIGN(const std::vector<Bytes> served, ManifestPin::HeldIn(cache_, !request_.dry_run));
    for (const Bytes& root : served) static_cast<void>(ForEachBlobOfRoot(root, *store, keep));
    return roots;
  }

  Status CleanCache() {
    if (items_[0].bytes == 0) return {};
    DB_ASSIGN(const Bytes before, Identity());
    DB_ASSIGN(StoreRoots roots, Roots());
    DiskItem& item = items_[0];
    if (request_.dry_run) item.freed = 0;
    DB_ASSIGN(const Cleaned cleaned,
              CleanStore(cache_, std::move(roots), {request_.before, Excess(), request_.dry_run}));
    item.freed =
        std::min(item.bytes, request_.dry_run
                                 ? cleaned.bytes
                                 : item.bytes - std::min(item.bytes, SizeOf(StoreFilesIn(cache_))));
    DB_ASSIGN(const Bytes after, Identity());
    if (after == before) return {};
    for (const std::string& path : branches_) DB_TRY(VouchForStore(path, before, after));
    return {};
  }

  const OpenProject& open_;
  const StatePaths state_;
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
  const uint64_t used = SizeOf(StoreFilesIn(cache));
  if (used <= limit) return 0;
  // When what is in use passes the limit by itself, not every build should pay for finding that
  // out.
  const std::string mark = cache + "/cleaned-to";
  const Result<Bytes> marked = ReadFile(mark);
  if (marked.ok() && used < Decode<uint64_t>(*marked).value_or(0) + limit / 10) return 0;
  DB_ASSIGN(const std::optional<StateLock> lock, StateLock::Try(open.project(), cache));
  if (!lock) return 0;
  DB_ASSIGN(const std::vector<DiskItem> items, Clean(open, cache, {.size = limit / 5 * 4}));
  DB_TRY(WriteFile(mark, Encode(SizeOf(StoreFilesIn(cache))), Durability::kLazy));
  ShareLikeItsFolder(mark);
  uint64_t freed = 0;
  for (const DiskItem& item : items) freed += item.freed;
  return freed;
}

}  // namespace databuild
