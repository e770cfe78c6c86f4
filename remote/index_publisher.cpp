#include "remote/index_publisher.h"

#include <algorithm>
#include <bit>

#include "remote/index_reader.h"

namespace databuild {
namespace {

// Keys fall at random, so an edit rewrites a few shards whole: they are small, yet a root for
// millions of assets is under a megabyte.
constexpr size_t kEntriesPerShard = 512;
constexpr uint32_t kPeriodsKept = 2;
constexpr int kMaxMerges = 5;

struct Contents {
  std::vector<IndexEntry> entries;
  std::vector<PublishedCompiler> compilers;
};

Status KeepFirstResults(Endpoint& endpoint, IndexReader& earlier, const Publication& publication,
                        std::vector<IndexEntry>& entries) {
  std::vector<IndexEntry*> contested;
  std::vector<BlobId> blobs;
  for (IndexEntry& entry : entries) {
    const Bytes* first =
        publication.first_wins.contains(entry.key) ? earlier.Find(entry.key) : nullptr;
    if (first == nullptr || *first == entry.value) continue;
    if (const std::optional<BlobId> blob = publication.blob_of(*first)) {
      contested.push_back(&entry);
      blobs.push_back(*blob);
    }
  }
  DB_ASSIGN(std::vector<BlobId> evicted, endpoint.FindMissing(blobs, {}));
  std::ranges::sort(evicted);
  for (size_t i = 0; i < contested.size(); ++i) {
    if (std::ranges::binary_search(evicted, blobs[i])) continue;
    contested[i]->value = *earlier.Find(contested[i]->key);
  }
  return {};
}

Result<Contents> Merge(Endpoint& endpoint, IndexReader* earlier, const Publication& publication,
                       uint32_t period) {
  Contents merged{publication.entries, publication.compilers};
  for (IndexEntry& entry : merged.entries) entry.period = period;
  for (PublishedCompiler& compiler : merged.compilers) compiler.period = period;
  if (earlier != nullptr) {
    DB_TRY(KeepFirstResults(endpoint, *earlier, publication, merged.entries));
    for (size_t index = 0; index < earlier->root().shards.size(); ++index) {
      const std::vector<IndexEntry>* shard = earlier->Shard(index);
      if (shard == nullptr) continue;
      for (const IndexEntry& entry : *shard) {
        if (entry.period + kPeriodsKept < period ||
            std::ranges::binary_search(publication.entries, entry.key, {}, &IndexEntry::key)) {
          continue;
        }
        merged.entries.push_back(entry);
      }
    }
    for (const PublishedCompiler& compiler : earlier->root().compilers) {
      if (compiler.period + kPeriodsKept >= period &&
          std::ranges::count(merged.compilers, compiler.hash, &PublishedCompiler::hash) == 0) {
        merged.compilers.push_back(compiler);
      }
    }
  }
  std::ranges::sort(merged.entries, {}, &IndexEntry::key);
  std::ranges::sort(merged.compilers, {}, &PublishedCompiler::hash);
  return merged;
}

// The shards, and last the root. They go through the local store, so the next pull has them.
Result<std::vector<OutgoingBlob>> WriteIndex(Contents contents, BlobStore& store) {
  std::vector<OutgoingBlob> blobs;
  const auto add = [&](const Bytes& bytes) -> Result<BlobId> {
    DB_ASSIGN(const Digest digest, store.Put(bytes));
    return blobs.emplace_back(OutgoingBlob::In(store, {digest, bytes.size()})).id;
  };
  IndexRoot root{.compilers = std::move(contents.compilers)};
  root.shards.resize(std::bit_ceil(contents.entries.size() / kEntriesPerShard + 1));
  auto next = contents.entries.begin();
  for (size_t index = 0; index < root.shards.size(); ++index) {
    std::vector<IndexEntry> shard;
    for (; next != contents.entries.end() && root.ShardOf(next->key) == index; ++next) {
      shard.push_back(std::move(*next));
    }
    DB_ASSIGN(root.shards[index], add(EncodeIndexShard(shard)));
  }
  DB_TRY(add(EncodeIndexRoot(root)));
  return blobs;
}

}  // namespace

uint32_t PeriodOf(int64_t nanoseconds_since_1970) {
  return static_cast<uint32_t>(std::chrono::nanoseconds(nanoseconds_since_1970) /
                               std::chrono::days(30));
}

Status PublishBranch(Endpoint& endpoint, BlobStore& store, const ActionSpec& name,
                     const Publication& publication, uint32_t period) {
  const EncodedAction action = endpoint.Describe(name);
  DB_TRY(UploadMissing(endpoint, action.blobs, {}));
  DB_TRY(UploadMissing(endpoint, publication.blobs, {}));
  for (int merge = 1;; ++merge) {
    DB_ASSIGN(const auto earlier, IndexReader::Pull(endpoint, action.id, store, {}));
    DB_ASSIGN(Contents merged, Merge(endpoint, earlier.get(), publication, period));
    DB_ASSIGN(const std::vector<OutgoingBlob> index, WriteIndex(std::move(merged), store));
    DB_TRY(UploadMissing(endpoint, index, {}));
    // The API cannot compare and swap. This narrows the time in which two publishes can lose one's
    // entries, which costs others a compile and nothing else.
    DB_ASSIGN(const std::optional<BlobId> now, FindIndex(endpoint, action.id, {}));
    const bool overtaken = now && (earlier == nullptr || earlier->id() != *now);
    if (overtaken && merge < kMaxMerges) continue;
    return endpoint.PutResult(action.id, {{std::string(kIndexFile), index.back().id}}, false, {});
  }
}

Status ReserveBuild(Endpoint& endpoint, BlobStore& store, const ActionSpec& name,
                    const Publication& publication) {
  DB_ASSIGN(std::vector<OutgoingBlob> blobs,
            WriteIndex({publication.entries, publication.compilers}, store));
  BlobFolder outputs = {{std::string(kIndexFile), blobs.back().id}};
  Bytes keep_list;
  for (const OutgoingBlob& blob : blobs) keep_list += blob.id.digest.view();
  for (const OutgoingBlob& blob : publication.blobs) keep_list += blob.id.digest.view();
  outputs[std::string(kKeepListFile)] = blobs.emplace_back(OutgoingBlob::Of(keep_list)).id;
  const EncodedAction action = endpoint.Describe(name);
  blobs.insert(blobs.end(), action.blobs.begin(), action.blobs.end());
  DB_TRY(UploadMissing(endpoint, std::move(blobs), {}));
  return endpoint.PutResult(action.id, outputs, true, {});
}

}  // namespace databuild
