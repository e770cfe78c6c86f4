#include "manifests/bundles/bundle_plan.h"

#include <algorithm>

namespace databuild {

Status StreamItem(BlobStore& store, const BundleItem& item, const ByteSink& sink) {
  if (item.null_at.empty()) return store.Stream(item.digest, sink);
  uint64_t start = 0;
  return store.Stream(item.digest, [&](ByteView piece) {
    Bytes edited(piece);
    const uint64_t end = start + piece.size();
    for (const uint64_t offset : item.null_at) {
      for (uint64_t at = std::max(offset, start); at < std::min(offset + sizeof(Guid), end); ++at)
        edited[at - start] = 0;
    }
    start = end;
    return sink(edited);
  });
}

Result<Digest> ShippedDigest(BlobStore& store, const BundleItem& item) {
  if (item.null_at.empty()) return item.digest;
  Sha256Stream hasher;
  DB_TRY(StreamItem(store, item, [&](ByteView piece) {
    hasher.Update(piece);
    return Status();
  }));
  return hasher.Finish();
}

Result<std::vector<Digest>> ShippedDigests(BlobStore& store, const std::vector<BundleItem>& items) {
  std::vector<Digest> digests;
  digests.reserve(items.size());
  for (const BundleItem& item : items) {
    DB_ASSIGN(digests.emplace_back(), ShippedDigest(store, item));
  }
  return digests;
}

}  // namespace databuild
