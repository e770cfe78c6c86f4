// What goes into one configuration's bundles.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/guid.h"
#include "store/blob_store.h"

namespace databuild {

struct BundleItem {
  Guid guid;
  std::string path;
  /// Of the compiled asset in the store, before any reference is nulled.
  Digest digest;
  uint64_t size = 0;
  /// Where 8 bytes become zero, in order: weak references to what a reader of this bundle lacks.
  std::vector<uint64_t> null_at;

  DATABUILD_FIELDS(guid, path, digest, size, null_at)
};

/// A weak reference from a plain asset to a hidden one. It is null in the plain bundle, and a
/// reader that has the key puts it back.
struct WeakFixup {
  Guid holder;
  uint64_t offset = 0;
  Guid target;

  DATABUILD_FIELDS(holder, offset, target)
};

struct BundlePlan {
  /// A plain bundle has a name, which is its file's. An encrypted one has a key's name instead, and
  /// is the only one with that key. Neither the key's name nor anything below shows in its file.
  std::string name;
  std::string key;
  /// In GUID order.
  std::vector<BundleItem> items;
  /// In order of holder and offset.
  std::vector<WeakFixup> fixups;

  DATABUILD_FIELDS(name, key, items, fixups)
};

/// The bytes that ship.
Status StreamItem(BlobStore& store, const BundleItem& item, const ByteSink& sink);
/// Their digest. The stored one would be a trace of the references that are nulled.
Result<Digest> ShippedDigest(BlobStore& store, const BundleItem& item);
Result<std::vector<Digest>> ShippedDigests(BlobStore& store, const std::vector<BundleItem>& items);

/// A smaller asset takes no more room than the number by which a copy names its bytes.
inline bool IsWorthSharing(const BundleItem& item) { return item.size > sizeof(uint64_t); }

}  // namespace databuild
