#include "manifests/manifest_edits.h"

#include <algorithm>

#include "core/wire.h"
#include "formats/package_file.h"

namespace databuild {
namespace {

// By leaving out, so that a field that is added later counts.
Bytes AllButBytes(ManifestEntry entry) {
  entry.size = 0;
  entry.digest = {};
  for (ManifestReference& reference : entry.references) reference.offset = 0;
  return Encode(entry);
}

bool AddByteEdits(const ManifestReader& reader, const ManifestShard& earlier,
                  const ManifestShard& now, std::vector<ByteEdit>& edits) {
  if (earlier.digest == now.digest) return true;
  if (earlier.entries != now.entries) return false;
  Result<std::vector<ManifestEntry>> before = reader.ReadShard(earlier);
  Result<std::vector<ManifestEntry>> after = reader.ReadShard(now);
  if (!before.ok() || !after.ok() || before->size() != after->size()) return false;
  for (size_t i = 0; i < after->size(); ++i) {
    ByteEdit edit{std::move((*before)[i]), std::move((*after)[i])};
    if (Encode(edit.before) == Encode(edit.after)) continue;
    if (edit.after.guid.type() == kPackageTypeNumber || edits.size() == kMostByteEdits ||
        AllButBytes(edit.before) != AllButBytes(edit.after))
      return false;
    edits.push_back(std::move(edit));
  }
  return true;
}

}  // namespace

std::optional<std::vector<ByteEdit>> FindByteEdits(ByteView earlier, const ManifestReader& now) {
  const Result<ManifestRoot> root = DecodeManifestRoot(earlier);
  std::vector<ByteEdit> edits;
  const auto add_shard = [&](const ManifestShard& before, const ManifestShard& after) {
    return AddByteEdits(now, before, after, edits);
  };
  const auto add_type = [&](const ManifestType& before, const ManifestType& after) {
    return before.id == after.id && std::ranges::equal(before.shards, after.shards, add_shard);
  };
  if (!root.ok() || !std::ranges::equal(root->types, now.root().types, add_type))
    return std::nullopt;
  return edits;
}

Result<std::vector<Guid>> FindChangedAssets(ByteView earlier, const ManifestReader& now) {
  DB_ASSIGN(const ManifestReader old, ManifestReader::Open(earlier, now.store()));
  DB_ASSIGN(const std::vector<ManifestEntry> before, old.ReadExcept(now.root()));
  DB_ASSIGN(const std::vector<ManifestEntry> after, now.ReadExcept(old.root()));
  std::vector<Guid> changed;
  for (const ManifestEntry& entry : after) {
    const auto was = std::ranges::lower_bound(before, entry.guid, {}, &ManifestEntry::guid);
    if (was == before.end() || was->guid != entry.guid || was->digest != entry.digest ||
        was->path != entry.path)
      changed.push_back(entry.guid);
  }
  return changed;
}

}  // namespace databuild
