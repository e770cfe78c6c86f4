#pragma once
#include <deque>
#include <memory>
#include <mutex>

#include "remote/index_format.h"
#include "store/scratch_file.h"

namespace databuild {

/// One published index. Its shards lie in the local store, and are unpacked into a scratch file
/// when first searched. Any thread may call any method.
class IndexReader {
 public:
  /// Downloads the shards that `store` lacks. Null when nothing is published under this action.
  static Result<std::unique_ptr<IndexReader>> Pull(Endpoint& endpoint, const BlobId& action,
                                                   BlobStore& store, ScratchFile& scratch,
                                                   const std::stop_token& stop);

  /// The root's, which tells whether someone has published since.
  const BlobId& id() const { return id_; }
  const IndexRoot& root() const { return root_; }

  /// Nullopt when it was evicted or damaged.
  std::optional<std::vector<IndexEntry>> ReadShard(size_t index) const;
  bool HasShardOf(const Hash& key) { return ShardOf(key).sound; }
  std::optional<Bytes> Find(const Hash& key);

 private:
  struct Unpacked {
    struct Entry {
      uint32_t prefix = 0;
      /// Of its key and value, from `offset`. They begin where the last entry's end.
      uint32_t end = 0;
    };

    std::once_flag once;
    bool sound = false;
    uint64_t offset = 0;
    std::vector<Entry> entries;
  };

  IndexReader(BlobStore& store, ScratchFile& scratch, const BlobId& id, IndexRoot root)
      : store_(store),
        scratch_(scratch),
        id_(id),
        root_(std::move(root)),
        shards_(root_.shards.size()) {}

  const Unpacked& ShardOf(const Hash& key);

  BlobStore& store_;
  ScratchFile& scratch_;
  const BlobId id_;
  const IndexRoot root_;
  std::deque<Unpacked> shards_;
};

/// The root that the action cache names now.
Result<std::optional<BlobId>> FindIndex(Endpoint& endpoint, const BlobId& action,
                                        const std::stop_token& stop);

}  // namespace databuild
