#include "runtime/client/load.h"

#include <unordered_set>

namespace databuild::client {

Result<Selection> Select(const Snapshot& snapshot, std::vector<Guid> wanted, bool with_references,
                         const std::map<Guid, Digest>& held, const std::stop_token& stop) {
  std::unordered_set<Guid> seen;
  std::erase_if(wanted, [&](Guid guid) { return !seen.insert(guid).second; });
  Selection selection;
  for (size_t next = 0; next < wanted.size(); ++next) {
    DB_ASSIGN(const ManifestEntry* entry, snapshot.Find(wanted[next], stop));
    if (entry == nullptr) {
      selection.lacking.push_back(wanted[next]);
      continue;
    }
    const auto old = held.find(entry->guid);
    if (old != held.end() && old->second == entry->digest && !entry->digest.is_zero()) continue;
    (entry->failed ? selection.failed : selection.entries).push_back(entry);
    if (!with_references) continue;
    for (const ManifestReference& reference : entry->references) {
      if (!reference.weak && !held.contains(reference.target) &&
          seen.insert(reference.target).second)
        wanted.push_back(reference.target);
    }
  }
  return selection;
}

Result<LoadedAsset> ReadAsset(const Snapshot& snapshot, const ManifestEntry& entry,
                              const std::stop_token& stop) {
  DB_ASSIGN(Bytes bytes, snapshot.Read(entry, stop));
  const Digest digest = entry.digest.is_zero() ? Sha256(bytes) : entry.digest;
  return LoadedAsset{&entry, std::move(bytes), digest};
}

}  // namespace databuild::client
