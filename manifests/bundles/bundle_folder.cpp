#include "manifests/bundles/bundle_folder.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "formats/bundle_versions.h"
#include "manifests/bundles/bundle_catalog.h"

namespace databuild {

using runtime::BundleFile;
using runtime::BundleStatus;

Result<BundleFolder> BundleFolder::Open(const std::string& path, const KeyRing& keys) {
  BundleFolder bundles;
  if (IsFile(path)) {
    bundles.folder_ = FolderOf(path);
    DB_ASSIGN(MappedFile file, MappedFile::Open(path));
    DB_TRY(bundles.Add(std::string(FileNameOf(path)), std::move(file), keys));
    return bundles;
  }
  bundles.folder_ = path;
  bundles.has_catalog_ = true;
  DB_ASSIGN(const Catalog catalog, ReadCatalog(path));
  for (const auto& [name, entry] : catalog) {
    DB_ASSIGN(MappedFile file, MapListed(path, name, entry));
    DB_TRY(bundles.Add(name, std::move(file), keys));
  }
  return bundles;
}

Status BundleFolder::Add(const std::string& name, MappedFile file, const KeyRing& keys) {
  const std::string path = JoinPath(folder_, name);
  const BundleStatus status = reader_.Add(file.bytes(), keys.keys());
  if (status == BundleStatus::kNotABundle)
    return DamagedBundle(path, "this is not a bundle, or is a damaged one");
  // Damage to the header must not pass for another version or another key.
  if (status == BundleStatus::kDamaged ||
      (status != BundleStatus::kOk && !BundleFile::DigestMatches(file.bytes())))
    return DamagedBundle(path);
  if (status == BundleStatus::kOtherVersion) {
    const Status known = RefuseNewerShippedFile(file.bytes());
    return known.ok() ? DamagedBundle(path) : known.error().In(path);
  }
  const bool is_open = status == BundleStatus::kOk;
  (is_open ? opened_ : locked_).push_back(name);
  if (is_open) files_.push_back(std::move(file));
  return {};
}

Result<std::vector<BundledAsset>> BundleFolder::List() const {
  std::vector<BundledAsset> assets;
  for (size_t index = 0; index < opened_.size(); ++index) {
    const BundleFile& file = reader_.bundles()[index];
    std::vector<runtime::BundleEntry> entries;
    if (file.List(entries) != BundleStatus::kOk)
      return DamagedBundle(JoinPath(folder_, opened_[index]));
    for (runtime::BundleEntry& entry : entries) {
      assets.push_back(
          {{entry.guid}, std::move(entry.path), entry.size, opened_[index], file.encrypted()});
    }
  }
  return assets;
}

Status BundleFolder::Stream(Guid guid, const ByteSink& sink) const {
  Status sunk;
  const BundleStatus status = reader_.Stream(guid.value, [&](ByteView piece) {
    sunk = sink(piece);
    return sunk.ok();
  });
  if (status == BundleStatus::kOk || status == BundleStatus::kStopped) return sunk;
  for (size_t index = 0; index < opened_.size(); ++index) {
    if (reader_.bundles()[index].Stream(guid.value, [](ByteView) { return true; }) ==
        BundleStatus::kDamaged)
      return DamagedBundle(JoinPath(folder_, opened_[index]));
  }
  return Error(codes::kNotBundled,
               guid.ToString() + " is in none of the bundles that could be opened",
               "check the GUID, and give --keys if it is encrypted");
}

Status BundleFolder::Verify() const {
  for (size_t index = 0; index < opened_.size(); ++index) {
    if (reader_.bundles()[index].Verify() != BundleStatus::kOk)
      return DamagedBundle(JoinPath(folder_, opened_[index]));
  }
  if (!has_catalog_) return {};
  DB_ASSIGN(const auto found, FindBundles(folder_));
  for (const std::string& name : found) {
    if (std::ranges::binary_search(opened_, name) || std::ranges::binary_search(locked_, name))
      continue;
    return Error(codes::kBadBundle, "this bundle is not in its folder's catalog", "remove it")
        .In(JoinPath(folder_, name));
  }
  return {};
}

}  // namespace databuild
