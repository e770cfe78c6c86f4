#include "manifests/bundles/bundle_writer.h"

#include <fmt/core.h>

#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_update.h"
#include "manifests/bundles/bundle_amendment.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/bundles/bundle_memory.h"
#include "manifests/output_folder.h"
#include "runtime/bundle_file.h"

namespace databuild {
namespace {

using runtime::BundleFile;
using runtime::BundleKey;
using NamedPlans = std::map<std::string, BundlePlan*>;

// So that the disk works while the rest is made.
constexpr uint64_t kSyncEvery = 8 << 20;

Result<NamedPlans> NamePlans(std::vector<BundlePlan>& plans, const KeyRing& keys) {
  NamedPlans named;
  for (BundlePlan& plan : plans) {
    DB_ASSIGN(const std::string name, BundleFileName(plan, keys));
    const auto [place, added] = named.emplace(name, &plan);
    if (added) continue;
    if (plan.key.empty())
      return Error(codes::kBadPath, "two bundles would be named " + name,
                   "rename one of the packages");
    return Error(codes::kBadKey,
                 fmt::format("the keys '{}' and '{}' are the same", place->second->key, plan.key),
                 "make each with `databuild package keygen NAME`");
  }
  return named;
}

// The files that the last run wrote, sound or damaged. Only its catalog proves that.
Result<std::set<std::string>> EarlierBundles(const std::string& folder, const NamedPlans& wanted) {
  DB_ASSIGN(const auto found, FindBundles(folder));
  const Result<Catalog> catalog = ReadCatalog(folder);
  if (found.empty() && !catalog.ok())
    DB_TRY(RefuseOthersFile(JoinPath(folder, kCatalogName), "DBBC"));
  std::set<std::string> names;
  // With the catalog lost, a bundle under a name that is ours again is taken to be ours.
  for (const std::string& name : found) {
    if (catalog.ok() ? catalog->contains(name) : wanted.contains(name)) names.insert(name);
  }
  for (const auto& [name, entry] : catalog.ok() ? *catalog : Catalog()) {
    const std::optional<FileStatus> status = StatusOf(JoinPath(folder, name));
    if (status && (status->size == entry.size || status->size < bundle::kMagic.size()))
      names.insert(name);
  }
  return names;
}

std::optional<CatalogEntry> UpToDate(const std::string& path, const bundle::Sha& stamp,
                                     const BundleKey* key) {
  const Result<MappedFile> mapped = MappedFile::Open(path);
  BundleFile file;
  if (!mapped.ok() ||
      file.Open(mapped->bytes(), {key, key != nullptr ? 1U : 0U}) != runtime::BundleStatus::kOk ||
      file.encrypted() != (key != nullptr) || file.stamp() != stamp ||
      !BundleFile::DigestMatches(mapped->bytes()))
    return std::nullopt;
  return EntryOf(mapped->bytes());
}

const BundleKey* KeyNamed(const KeyRing& keys, const std::string& name) {
  return name.empty() ? nullptr : keys.Find(name);
}

Result<BundleNotes> StageBundle(FolderUpdate& update, const std::string& name,
                                const std::function<Result<BundleNotes>(const ByteSink&)>& encode) {
  DB_ASSIGN(const std::string path, update.Stage(name));
  DB_ASSIGN(File file, File::OpenToWrite(path));
  uint64_t size = 0;
  uint64_t syncing = 0;
  DB_ASSIGN(BundleNotes notes, encode([&](ByteView bytes) -> Status {
              DB_TRY(file.WriteAt(size, bytes));
              size += bytes.size();
              if (size - syncing < kSyncEvery) return {};
              file.StartSync();
              syncing = size;
              return {};
            }));
  DB_TRY(file.Sync());
  return notes;
}

Status StageCatalog(FolderUpdate& update, const std::string& folder, const Catalog& catalog) {
  if (const Result<Catalog> old = ReadCatalog(folder); old.ok() && *old == catalog) return {};
  DB_ASSIGN(const std::string path, update.Stage(kCatalogName));
  return WriteFile(path, EncodeCatalog(catalog));
}

// Writes one folder from whole plans.
class FolderWriter {
 public:
  FolderWriter(BlobStore& store, const KeyRing& keys, const std::string& folder,
               BundleMemory* memory)
      : store_(store), keys_(keys), folder_(folder), memory_(memory) {}

  Result<BundleCounts> Write(const NamedPlans& named) {
    DB_ASSIGN(update_, FolderUpdate::Begin(folder_));
    DB_ASSIGN(std::set<std::string> earlier, EarlierBundles(folder_, named));
    for (const auto& [name, plan] : named) {
      const std::string path = JoinPath(folder_, name);
      if (earlier.erase(name) == 0 && StatusOf(path)) {
        return Error(codes::kFolderInUse, path + " is not in the catalog, and would be replaced",
                     "move it away, or choose another folder");
      }
      DB_TRY(Add(name, std::move(*plan)));
      counts_.bytes += catalog_[name].size;
    }
    // A folder that is being worked on needs notes of all its bundles, or no edit can be amended.
    for (const auto& [name, stamped] : unnoted_) {
      if (memory_ != nullptr && counts_.written > 0) DB_TRY(Note(name, stamped));
    }
    for (const std::string& name : earlier) update_->Remove(name);
    counts_.removed = earlier.size();
    DB_TRY(StageCatalog(*update_, folder_, catalog_));
    DB_TRY(update_->Commit());
    if (memory_ != nullptr) {
      memory_->bundles = std::move(noted_);
      memory_->shipped = DigestOwners(std::move(owners_));
    }
    return counts_;
  }

 private:
  std::optional<EarlierBundle> OpenEarlier(const std::string& name, const BundleKey* key) const {
    if (memory_ == nullptr) return std::nullopt;
    const auto found = memory_->bundles.find(name);
    if (found == memory_->bundles.end() || found->second.maker != MakerOf(key)) return std::nullopt;
    return EarlierBundle::Open(JoinPath(folder_, name), found->second.notes, key);
  }

  Status Add(const std::string& name, BundlePlan unstamped) {
    DB_ASSIGN(StampedPlan stamped, Stamp(std::move(unstamped), store_));
    const BundlePlan& plan = stamped.plan;
    const BundleKey* key = KeyNamed(keys_, plan.key);
    for (size_t i = 0; i < plan.items.size(); ++i)
      owners_.push_back(DigestOwners::Pair(stamped.digests[i], plan.items[i].guid.id()));
    const std::optional<EarlierBundle> earlier = OpenEarlier(name, key);
    if (const std::optional<CatalogEntry> entry =
            earlier ? std::nullopt : UpToDate(JoinPath(folder_, name), stamped.stamp, key)) {
      catalog_[name] = *entry;
      unnoted_[name] = std::move(stamped);
      ++counts_.unchanged;
      return {};
    }
    NotedBundle& noted = noted_[name] = {plan.key, MakerOf(key)};
    if (earlier && earlier->notes().stamp == stamped.stamp) {
      noted.notes = earlier->notes();
      ++counts_.unchanged;
    } else {
      DB_ASSIGN(noted.notes, StageBundle(*update_, name, [&](const ByteSink& sink) {
                  return EncodeBundle(stamped, store_, key, earlier ? &*earlier : nullptr, sink);
                }));
      ++counts_.written;
    }
    catalog_[name] = noted.notes.entry;
    return {};
  }

  Status Note(const std::string& name, const StampedPlan& stamped) {
    const BundleKey* key = KeyNamed(keys_, stamped.plan.key);
    DB_ASSIGN(BundleNotes notes,
              EncodeBundle(stamped, store_, key, nullptr, [](ByteView) { return Status(); }));
    noted_[name] = {stamped.plan.key, MakerOf(key), std::move(notes)};
    return {};
  }

  BlobStore& store_;
  const KeyRing& keys_;
  const std::string& folder_;
  BundleMemory* memory_;
  std::unique_ptr<FolderUpdate> update_;
  BundleCounts counts_;
  Catalog catalog_;
  std::map<std::string, NotedBundle> noted_;
  /// Those that were found up to date by their stamps.
  std::map<std::string, StampedPlan> unnoted_;
  std::vector<uint64_t> owners_;
};

// In the catalog's order. Nullopt unless every one is as `memory` has it.
std::optional<std::vector<EarlierBundle>> OpenAllEarlier(const std::string& folder,
                                                         const Catalog& catalog,
                                                         const KeyRing& keys,
                                                         const BundleMemory& memory) {
  if (catalog.empty() || catalog.size() != memory.bundles.size()) return std::nullopt;
  std::vector<EarlierBundle> bundles;
  for (const auto& [name, noted] : memory.bundles) {
    const BundleKey* key = KeyNamed(keys, noted.key);
    const auto listed = catalog.find(name);
    if (listed == catalog.end() || listed->second != noted.notes.entry ||
        noted.maker != MakerOf(key))
      return std::nullopt;
    std::optional<EarlierBundle> bundle =
        EarlierBundle::Open(JoinPath(folder, name), noted.notes, key);
    if (!bundle) return std::nullopt;
    bundles.push_back(*std::move(bundle));
  }
  return bundles;
}

}  // namespace

Result<std::string> BundleFileName(const BundlePlan& plan, const KeyRing& keys) {
  const std::string suffix(bundle::kSuffix);
  if (!plan.key.empty()) {
    DB_TRY(keys.Require(plan.key));
    return ToHex(bundle::BytesOf(keys.Find(plan.key)->id())) + suffix;
  }
  if (IsBundleName(plan.name + suffix)) return plan.name + suffix;
  return Error(codes::kBadPath, fmt::format("'{}' cannot name a bundle", plan.name),
               "give the package a name of at most 248 bytes, with no slash");
}

std::vector<std::string> StrayBundles(const std::string& folder) {
  const Result<std::vector<std::string>> found = FindBundles(folder);
  const Result<Catalog> catalog = ReadCatalog(folder);
  std::vector<std::string> strays;
  for (const std::string& name : found.ok() ? *found : std::vector<std::string>()) {
    if (!catalog.ok() || !catalog->contains(name)) strays.push_back(JoinPath(folder, name));
  }
  return strays;
}

Result<BundleCounts> WriteBundles(std::vector<BundlePlan> plans, BlobStore& store,
                                  const KeyRing& keys, const std::string& folder,
                                  BundleMemory* memory) {
  DB_ASSIGN(const NamedPlans named, NamePlans(plans, keys));
  return FolderWriter(store, keys, folder, memory).Write(named);
}

Result<std::optional<BundleCounts>> AmendBundles(const std::vector<ByteEdit>& edits,
                                                 BlobStore& store, const KeyRing& keys,
                                                 const std::string& folder, BundleMemory& memory) {
  DB_ASSIGN(const auto update, FolderUpdate::Begin(folder));
  Result<Catalog> catalog = ReadCatalog(folder);
  const auto earlier = catalog.ok() ? OpenAllEarlier(folder, *catalog, keys, memory) : std::nullopt;
  const auto amendments =
      earlier ? PlanAmendments(edits, *earlier, store, memory.shipped) : std::nullopt;
  if (!amendments) return std::nullopt;
  BundleCounts counts;
  size_t index = 0;
  for (auto& [name, noted] : memory.bundles) {
    const EarlierBundle& bundle = (*earlier)[index];
    const StampedPlan& amendment = (*amendments)[index++];
    const bool changes = amendment.stamp != noted.notes.stamp;
    ++(changes ? counts.written : counts.unchanged);
    if (changes) {
      DB_ASSIGN(noted.notes, StageBundle(*update, name, [&](const ByteSink& sink) {
                  return AmendBundle(amendment, store, bundle, sink);
                }));
    }
    (*catalog)[name] = noted.notes.entry;
    counts.bytes += noted.notes.entry.size;
  }
  DB_TRY(StageCatalog(*update, folder, *catalog));
  DB_TRY(update->Commit());
  return std::optional(counts);
}

}  // namespace databuild
