#pragma once
#include <deque>
#include <memory>
#include <mutex>

#include "remote/index_format.h"

namespace databuild {

/// One published index. Its shards lie in the local store, and are decoded when first asked. Any
/// thread may call any method.
class IndexReader {
 public:
  /// Downloads the shards that `store` lacks. Null when nothing is published under this action.
  static Result<std::unique_ptr<IndexReader>> Pull(Endpoint& endpoint, const BlobId& action,
                                                   BlobStore& store, const std::stop_token& stop);

  /// The root's, which tells whether someone has published since.
  const BlobId& id() const { return id_; }
  const IndexRoot& root() const { return root_; }

  /// Null when it was evicted or damaged.
  const std::vector<IndexEntry>* Shard(size_t index);
  const Bytes* Find(const Hash& key);

 private:
  struct Decoded {
    std::once_flag once;
    std::optional<std::vector<IndexEntry>> entries;
  };

  IndexReader(BlobStore& store, const BlobId& id, IndexRoot root)
      : store_(store), id_(id), root_(std::move(root)), shards_(root_.shards.size()) {}

  BlobStore& store_;
  const BlobId id_;
  const IndexRoot root_;
  std::deque<Decoded> shards_;
};

/// The root that the action cache names now.
Result<std::optional<BlobId>> FindIndex(Endpoint& endpoint, const BlobId& action,
                                        const std::stop_token& stop);

}  // namespace databuild
