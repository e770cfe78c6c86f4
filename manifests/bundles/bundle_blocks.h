// The lower half of writing a bundle: compression, encryption, the table and the trailer.
#pragma once
#include <functional>
#include <span>
#include <vector>

#include "core/platform/file.h"
#include "runtime/bundle_key.h"

namespace databuild {

/// Changes whenever the same blocks could compress to other bytes.
std::string CompressorName();

struct RawBlock {
  /// With its section and GUIDs.
  bundle::Row row;
  Bytes bytes;
};

/// Runs on any thread.
using BlockJob = std::function<Status(std::vector<RawBlock>&)>;

/// Runs jobs in parallel batches, and writes their blocks in order.
class BlockWriter {
 public:
  /// `key` is null for a plain bundle.
  BlockWriter(const runtime::BundleKey* key, ByteSink sink);

  uint64_t salt() const { return key_ != nullptr ? key_->salt() : 0; }

  /// `size` is about how many bytes the job holds or makes.
  Status Add(uint64_t size, BlockJob job);
  Status Add(RawBlock block);
  /// Runs the jobs that wait.
  Status Flush();
  /// Returns the digest that ends the file.
  Result<Digest> Finish(const bundle::Sha& stamp);

 private:
  Status Pack(RawBlock& block) const;
  Status WriteTable(bundle::Anchor& anchor);
  void Append(ByteView bytes);

  const runtime::BundleKey* key_;
  ByteSink sink_;
  std::vector<BlockJob> jobs_;
  uint64_t waiting_size_ = 0;
  std::vector<bundle::Row> rows_;
  Bytes unwritten_;
  uint64_t size_ = 0;
  Sha256Stream hasher_;
};

}  // namespace databuild
