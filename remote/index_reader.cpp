#include "remote/index_reader.h"

#include <algorithm>

namespace databuild {

Result<std::optional<BlobId>> FindIndex(Endpoint& endpoint, const BlobId& action,
                                        const std::stop_token& stop) {
  DB_ASSIGN(const std::optional<BlobFolder> outputs, endpoint.GetResult(action, stop));
  if (!outputs || !outputs->contains(std::string(kIndexFile))) return std::nullopt;
  return std::optional(outputs->at(std::string(kIndexFile)));
}

Result<std::unique_ptr<IndexReader>> IndexReader::Pull(Endpoint& endpoint, const BlobId& action,
                                                       BlobStore& store,
                                                       const std::stop_token& stop) {
  const auto fetch = [&](std::vector<BlobId> ids) {
    std::erase_if(ids, [&](const BlobId& id) { return store.Has(id.digest); });
    return endpoint.Download(ids, store, stop);
  };
  DB_ASSIGN(const std::optional<BlobId> id, FindIndex(endpoint, action, stop));
  if (!id) return nullptr;
  DB_TRY(fetch({*id}));
  const Result<Bytes> bytes = store.Get(id->digest);
  std::optional<IndexRoot> root = bytes.ok() ? DecodeIndexRoot(*bytes) : std::nullopt;
  if (!root) return nullptr;
  DB_TRY(fetch(root->shards));
  return std::unique_ptr<IndexReader>(new IndexReader(store, *id, *std::move(root)));
}

const std::vector<IndexEntry>* IndexReader::Shard(size_t index) {
  Decoded& shard = shards_[index];
  std::call_once(shard.once, [&] {
    const Result<Bytes> bytes = store_.Get(root_.shards[index].digest);
    if (bytes.ok()) shard.entries = DecodeIndexShard(*bytes);
  });
  return shard.entries ? &*shard.entries : nullptr;
}

const Bytes* IndexReader::Find(const Hash& key) {
  const std::vector<IndexEntry>* entries = Shard(root_.ShardOf(key));
  if (entries == nullptr) return nullptr;
  const auto found = std::ranges::lower_bound(*entries, key, {}, &IndexEntry::key);
  return found != entries->end() && found->key == key ? &found->value : nullptr;
}

}  // namespace databuild
