#pragma once
#include <functional>

#include "core/digest.h"
#include "core/platform/file.h"
#include "core/result.h"

namespace databuild {

/// Hands a blob's bytes to a sink, in pieces.
using ByteSource = std::function<Status(const ByteSink&)>;

/// Holds bytes under their SHA-256. Any thread may call any method.
class BlobStore {
 public:
  virtual ~BlobStore() = default;

  virtual bool Has(const Digest& digest) = 0;
  /// An absent or damaged blob is the error codes::kMissingBlob. The next build makes it again.
  virtual Status Stream(const Digest& digest, const ByteSink& sink) = 0;
  virtual Result<Digest> Put(ByteView bytes) = 0;
  /// For bytes too many to hold in memory. `source` must fail unless they have this digest.
  virtual Status PutStream(const Digest& digest, const ByteSource& source) = 0;

  Result<Bytes> Get(const Digest& digest) {
    Bytes bytes;
    DB_TRY(Stream(digest, AppendTo(bytes)));
    return bytes;
  }
};

}  // namespace databuild
