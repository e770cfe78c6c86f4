#include "databuild/ship/loose_files.h"

#include <algorithm>

#include "databuild/ship/manifest_writer.h"

namespace databuild {
namespace {

void AddPackage(const PackageSet& set, const Package& package, LooseFiles& files) {
  std::vector<Guid>& members = files.packages.emplace_back(package.name, 0).second;
  members.reserve(package.members.size());
  for (const uint32_t member : package.members) members.push_back(set.guids[member]);
}

// With nothing of what it hides: no secret, date, key or GUID.
Result<ManifestEntry> AsShipped(ManifestEntry entry, const BundleItem& item, BlobStore& store) {
  entry.secrets.clear();
  entry.package.reset();
  std::erase_if(entry.references, [&](const ManifestReference& reference) {
    return reference.weak && std::ranges::binary_search(item.null_at, reference.offset);
  });
  if (item.null_at.empty()) return entry;
  Bytes bytes;
  DB_TRY(StreamItem(store, item, AppendTo(bytes)));
  DB_ASSIGN(entry.digest, store.Put(bytes));
  return entry;
}

}  // namespace

LooseFiles AllFiles(const ManifestReader& manifest, const PackageSet& set) {
  LooseFiles files{EncodeManifestRoot(manifest.root())};
  for (const Package& package : set.packages) {
    if (!package.left_out) AddPackage(set, package, files);
  }
  return files;
}

Result<LooseFiles> ReadableWithoutKeys(const ManifestReader& manifest, const PackageSet& set,
                                       const std::vector<BundlePlan>& plans,
                                       std::string_view date) {
  std::vector<ManifestEntry> entries;
  for (const BundlePlan& plan : plans) {
    for (const BundleItem& item : plan.items) {
      const std::optional<uint32_t> index = set.IndexOf(item.guid);
      if (!plan.key.empty() || !index) continue;
      DB_ASSIGN(entries.emplace_back(), AsShipped(set.entries[*index], item, manifest.store()));
    }
  }
  std::ranges::sort(entries, {}, &ManifestEntry::guid);
  DB_ASSIGN(const ManifestRoot root,
            StoreManifest(manifest.store(), manifest.root().types, entries));
  LooseFiles files{EncodeManifestRoot(root)};
  for (const Package& package : set.packages) {
    if (package.key.empty() && package.ShipsOn(date)) AddPackage(set, package, files);
  }
  return files;
}

}  // namespace databuild
