#include "databuild/jobs/cache.h"

#include <tbb/parallel_invoke.h>

#include "remote/published_indexes.h"

namespace databuild {

std::optional<Bytes> Cache::FindPublished(const Hash& key) const {
  return published != nullptr ? published->Find(key) : std::nullopt;
}

std::optional<Bytes> Cache::FindScan(const Hash& key) const {
  if (std::optional<Bytes> stored = store.FindScan(key)) return stored;
  std::optional<Bytes> shared = FindPublished(key);
  if (shared) store.AddScan(key, *shared);
  return shared;
}

std::vector<BlobId> Cache::Fetch(std::vector<BlobId> blobs) const {
  return farm.Fetch(std::move(blobs), store);
}

void Cache::WhileStoreFlushes(const std::function<void()>& write_branch) const {
  // The store keeps a failure, and the next commit reports it.
  tbb::parallel_invoke(write_branch, [&] { static_cast<void>(store.Flush()); });
}

}  // namespace databuild
