#include "manifests/bundles/bundle_catalog.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "formats/bundle_versions.h"
#include "runtime/bundle_file.h"

namespace databuild {
namespace {

constexpr char kRestore[] = "copy the folder again, or build it again with --bundle";

}  // namespace

Result<Catalog> ReadCatalog(const std::string& folder) {
  const std::string path = JoinPath(folder, kCatalogName);
  if (!IsFile(path)) {
    if (const auto found = FindBundles(folder); found.ok() && !found->empty())
      return Error(codes::kMissingBundle, "the catalog of these bundles is missing", kRestore)
          .In(path);
    return Error(codes::kNoBundles,
                 IsFolder(folder) ? folder + " holds no bundles"
                                  : "there is no folder of bundles at " + folder,
                 "give one configuration's folder, as `databuild --bundle` wrote it");
  }
  DB_ASSIGN(const MappedFile file, MappedFile::Open(path));
  if (const Status known = RefuseNewerShippedFile(file.bytes()); !known.ok())
    return known.error().In(path);
  std::optional<Catalog> catalog = DecodeCatalog(file.bytes());
  if (!catalog) return DamagedBundle(path, "this catalog is damaged");
  return *std::move(catalog);
}

Result<MappedFile> MapListed(const std::string& folder, const std::string& name,
                             const CatalogEntry& entry) {
  const std::string path = JoinPath(folder, name);
  if (!IsFile(path))
    return Error(codes::kMissingBundle, "this bundle is missing", kRestore).In(path);
  DB_ASSIGN(MappedFile file, MappedFile::Open(path));
  if (EntryOf(file.bytes()) != entry)
    return DamagedBundle(path, "this bundle is damaged, or from another build");
  return file;
}

Status CheckListed(const std::string& folder, const Catalog& catalog) {
  for (const auto& [name, entry] : catalog) {
    DB_ASSIGN(const MappedFile file, MapListed(folder, name, entry));
    if (!runtime::BundleFile::DigestMatches(file.bytes()))
      return DamagedBundle(JoinPath(folder, name));
  }
  return {};
}

Result<std::vector<std::string>> FindBundles(const std::string& folder) {
  DB_ASSIGN(const auto entries, ListFolder(folder));
  std::vector<std::string> names;
  for (const FolderEntry& entry : entries) {
    const std::string path = JoinPath(folder, entry.name);
    if (!IsBundleName(entry.name) || !IsFile(path)) continue;
    DB_ASSIGN(const File file, File::OpenToRead(path));
    DB_ASSIGN(const Bytes start, file.ReadAt(0, bundle::kMagic.size()));
    if (start == bundle::kMagic) names.push_back(entry.name);
  }
  std::ranges::sort(names);
  return names;
}

Diagnostic DamagedBundle(const std::string& path, std::string cause) {
  return Error(codes::kBadBundle, std::move(cause), kRestore).In(path);
}

}  // namespace databuild
