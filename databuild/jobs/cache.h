#pragma once
#include <functional>
#include <vector>

#include "remote/blob_id.h"
#include "store/result_store.h"

namespace databuild {

class Farm;
class PublishedIndexes;

/// All that is known by content, on any branch: on this machine, and then on the farm.
struct Cache {
  /// What others have published under a key.
  std::optional<Bytes> FindPublished(const Hash& key) const;
  /// From the store, or else from what is published.
  std::optional<Bytes> FindScan(const Hash& key) const;
  /// Downloads those that the store lacks. Returns those that cannot be had.
  std::vector<BlobId> Fetch(std::vector<BlobId> blobs) const;
  /// The two databases have a writer each, so `write_branch` may as well run beside a flush.
  void WhileStoreFlushes(const std::function<void()>& write_branch) const;

  ResultStore& store;
  Farm& farm;
  /// Set while a build with `--compiledpull` runs.
  PublishedIndexes* published = nullptr;
};

}  // namespace databuild
