#pragma once
#include <cstdint>
#include <memory>
#include <utility>

#include "store/blob_store.h"

namespace databuild {

/// How the Remote Execution API names a blob.
struct BlobId {
  Digest digest;
  uint64_t size = 0;

  static BlobId Of(ByteView bytes) { return {Sha256(bytes), bytes.size()}; }

  auto operator<=>(const BlobId&) const = default;
  DATABUILD_FIELDS(digest, size)
};

/// A blob that is read only if a server turns out to lack it.
struct OutgoingBlob {
  BlobId id;
  ByteSource source;

  static OutgoingBlob Of(Bytes bytes) {
    const auto kept = std::make_shared<const Bytes>(std::move(bytes));
    return {BlobId::Of(*kept), [kept](const ByteSink& sink) { return sink(*kept); }};
  }
  /// `store` must outlive the blob.
  static OutgoingBlob In(BlobStore& store, const BlobId& id) {
    return {id, [&store, id](const ByteSink& sink) { return store.Stream(id.digest, sink); }};
  }
};

}  // namespace databuild
