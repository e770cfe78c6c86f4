#include "manifests/bundles/bundle_writer.h"

#include <fmt/core.h>

#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_update.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/bundles/bundle_encoder.h"
#include "manifests/output_folder.h"
#include "runtime/bundle_file.h"

namespace databuild {
namespace {

using runtime::BundleFile;
using runtime::BundleKey;
using NamedPlans = std::map<std::string, const BundlePlan*>;

Result<NamedPlans> NamePlans(const std::vector<BundlePlan>& plans, const KeyRing& keys) {
  NamedPlans named;
  for (const BundlePlan& plan : plans) {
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

Result<CatalogEntry> WriteBundle(const std::string& path, const BundlePlan& plan,
                                 const bundle::Sha& stamp, BlobStore& store, const BundleKey* key) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  CatalogEntry entry;
  DB_ASSIGN(entry.digest, EncodeBundle(plan, stamp, store, key, [&](ByteView bytes) {
              entry.size += bytes.size();
              return file.Append(bytes);
            }));
  DB_TRY(file.Commit(Durability::kSynced));
  return entry;
}

Status StageCatalog(FolderUpdate& update, const std::string& folder, const Catalog& catalog) {
  if (const Result<Catalog> old = ReadCatalog(folder); old.ok() && *old == catalog) return {};
  DB_ASSIGN(const std::string path, update.Stage(kCatalogName));
  return WriteFile(path, EncodeCatalog(catalog));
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

Result<BundleCounts> WriteBundles(const std::vector<BundlePlan>& plans, BlobStore& store,
                                  const KeyRing& keys, const std::string& folder) {
  DB_ASSIGN(const NamedPlans named, NamePlans(plans, keys));
  DB_ASSIGN(const auto update, FolderUpdate::Begin(folder));
  DB_ASSIGN(std::set<std::string> earlier, EarlierBundles(folder, named));
  BundleCounts counts;
  Catalog catalog;
  for (const auto& [name, plan] : named) {
    const std::string path = JoinPath(folder, name);
    if (earlier.erase(name) == 0 && StatusOf(path)) {
      return Error(codes::kFolderInUse, path + " is not in the catalog, and would be replaced",
                   "move it away, or choose another folder");
    }
    const BundleKey* key = plan->key.empty() ? nullptr : keys.Find(plan->key);
    DB_ASSIGN(const bundle::Sha stamp, StampOf(*plan, store));
    std::optional<CatalogEntry> entry = UpToDate(path, stamp, key);
    ++(entry ? counts.unchanged : counts.written);
    if (!entry) {
      DB_ASSIGN(const std::string staged, update->Stage(name));
      DB_ASSIGN(entry, WriteBundle(staged, *plan, stamp, store, key));
    }
    counts.bytes += entry->size;
    catalog.emplace(name, *entry);
  }
  for (const std::string& name : earlier) update->Remove(name);
  counts.removed = earlier.size();
  DB_TRY(StageCatalog(*update, folder, catalog));
  DB_TRY(update->Commit());
  return counts;
}

}  // namespace databuild
