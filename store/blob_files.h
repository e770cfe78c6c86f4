#pragma once
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/blob_store.h"

namespace databuild {

struct BlobPlace {
  /// 0 for a blob with a file of its own.
  int64_t pack = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// The files of the content-addressed store: small blobs end to end in packs, large ones alone.
/// What is where is the caller's to remember. Any thread may call any method.
class BlobFiles {
 public:
  explicit BlobFiles(std::string folder) : folder_(std::move(folder)) {}

  /// Appends to pack `newest`, or to the next when it is full, and waits for the disk. The caller
  /// keeps other writers out.
  Result<BlobPlace> AppendToPack(int64_t newest, ByteView bytes, bool starts_next = false);
  /// Not durable until SyncLarge.
  Result<BlobPlace> WriteLarge(const Digest& digest, const ByteSource& source);
  Status SyncLarge(const std::vector<Digest>& digests);

  /// True when pack `pack` was written once, and is gone.
  bool LacksPack(int64_t pack) const;
  /// Whether the file that should hold the blob is there, and long enough.
  bool Holds(const Digest& digest, const BlobPlace& place);
  /// False when the bytes are absent or are not the digest's; a large blob has then been streamed.
  Result<bool> Read(const Digest& digest, const BlobPlace& place, const ByteSink& sink);

  const std::string& folder() const { return folder_; }
  std::string PackPath(int64_t pack) const;

 private:
  struct Pack {
    File file;
    uint64_t size;
  };
  std::shared_ptr<const Pack> PackHolding(const BlobPlace& place);

  std::string LargePath(const Digest& digest) const;

  std::string folder_;
  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<const Pack>> open_packs_;  // Guarded by mutex_.
};

}  // namespace databuild
