#include "manifests/packages/closure_check.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <mutex>
#include <set>

namespace databuild {
namespace {

// Past these, reading everything once is the cheaper way.
constexpr size_t kMostChangedEntries = 100'000;
constexpr size_t kMostNewTargets = 64;

void AddTargets(const ManifestEntry& entry, std::vector<Guid>& targets) {
  for (const ManifestReference& reference : entry.references) {
    if (!reference.weak) targets.push_back(reference.target);
  }
}

size_t EntriesNotIn(const ManifestRoot& root, const ManifestRoot& other) {
  std::set<Digest> shared;
  for (const ManifestType& type : other.types) {
    for (const ManifestShard& shard : type.shards) shared.insert(shard.digest);
  }
  size_t entries = 0;
  for (const ManifestType& type : root.types) {
    for (const ManifestShard& shard : type.shards)
      entries += shared.contains(shard.digest) ? 0 : shard.entries;
  }
  return entries;
}

// False also when it cannot tell cheaply.
bool StaysClosed(const ManifestReader& manifest, const ManifestReader& closed) {
  if (EntriesNotIn(manifest.root(), closed.root()) + EntriesNotIn(closed.root(), manifest.root()) >
      kMostChangedEntries)
    return false;
  const Result<std::vector<ManifestEntry>> before = closed.ReadExcept(manifest.root());
  const Result<std::vector<ManifestEntry>> after = manifest.ReadExcept(closed.root());
  if (!before.ok() || !after.ok() ||
      !std::ranges::includes(*after, *before, {}, &ManifestEntry::guid, &ManifestEntry::guid))
    return false;
  std::vector<Guid> known;
  std::vector<Guid> targets;
  for (const ManifestEntry& entry : *before) AddTargets(entry, known);
  for (const ManifestEntry& entry : *after) AddTargets(entry, targets);
  std::ranges::sort(known);
  std::erase_if(targets, [&](Guid target) { return std::ranges::binary_search(known, target); });
  return targets.size() <= kMostNewTargets && std::ranges::all_of(targets, [&](Guid target) {
           const Result<std::optional<ManifestEntry>> found = manifest.FindId(target.id());
           return found.ok() && *found && (*found)->guid == target;
         });
}

}  // namespace

Result<bool> IsClosed(const ManifestReader& manifest, const ManifestReader* closed) {
  if (closed != nullptr && StaysClosed(manifest, *closed)) return true;
  std::mutex mutex;
  std::vector<Guid> present;
  std::vector<Guid> targets;
  Status failure;
  for (const ManifestType& type : manifest.root().types) {
    tbb::parallel_for(size_t{0}, type.shards.size(), [&](size_t shard) {
      const Result<std::vector<ManifestEntry>> entries = manifest.ReadShard(type.shards[shard]);
      const std::lock_guard lock(mutex);
      if (!entries.ok()) {
        failure = entries.error();
        return;
      }
      for (const ManifestEntry& entry : *entries) {
        present.push_back(entry.guid);
        AddTargets(entry, targets);
      }
    });
  }
  DB_TRY(failure);
  tbb::parallel_sort(present);
  tbb::parallel_sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  return std::ranges::includes(present, targets);
}

}  // namespace databuild
