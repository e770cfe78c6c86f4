#pragma once
#include <optional>

#include "store/blob_store.h"

namespace databuild {

/// A compiled asset's row, and its row in the reference table. Their encoding is the engine's.
struct StoredResult {
  Bytes result;
  Bytes references;
};

/// Blobs, and what builders made, by the hash of their inputs. Any thread may call any method.
class ResultStore : public BlobStore {
 public:
  virtual std::optional<StoredResult> FindResult(const Hash& key) = 0;
  virtual void AddResult(const Hash& key, StoredResult result) = 0;
  virtual std::optional<Bytes> FindScan(const Hash& key) = 0;
  virtual void AddScan(const Hash& key, Bytes scan) = 0;

  /// Makes every addition so far durable. Also reports any earlier failure to read or write.
  virtual Status Flush() = 0;
  /// Differs between stores, and changes when a blob is found lost. Whoever remembers digests
  /// must look again when it does.
  virtual Bytes Identity() = 0;
  virtual Status ChangeIdentity() = 0;
};

}  // namespace databuild
