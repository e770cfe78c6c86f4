// The lower half of writing a bundle: compression, encryption, the table and the trailer.
#pragma once
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/platform/file.h"
#include "manifests/bundles/earlier_bundle.h"

namespace databuild {

/// Changes whenever the same blocks could compress to other bytes.
std::string CompressorName();

struct RawBlock {
  /// With its section and GUIDs.
  bundle::Row row;
  Bytes bytes;
  /// As in BlockNote.
  bool is_piece = false;
  Hash recipe;
};

/// Runs on any thread.
using BlockJob = std::function<Status(std::vector<RawBlock>&)>;

/// Runs jobs in parallel batches, and writes their blocks in order. A block that the earlier
/// bundle has is copied, and not compressed or encrypted again.
class BlockWriter {
 public:
  /// `key` is null for a plain bundle. `earlier` is null, or has the same key and compressor.
  BlockWriter(const runtime::BundleKey* key, ByteSink sink, const EarlierBundle* earlier = nullptr);

  uint64_t salt() const { return key_ != nullptr ? key_->salt() : 0; }

  /// `size` is about how many bytes the job holds or makes.
  Status Add(uint64_t size, BlockJob job);
  Status Add(RawBlock block);
  /// Of the earlier bundle, those that were made by this recipe.
  std::span<const BlockNote> BlocksMadeBy(const Hash& recipe) const;
  Status Copy(std::span<const BlockNote> blocks);
  /// Runs the jobs that wait.
  Status Flush();
  Result<BundleNotes> Finish(const bundle::Sha& stamp);

 private:
  struct Packed {
    BlockNote note;
    /// One of these is empty.
    Bytes fresh;
    ByteView copied;
  };
  /// A job, or a block to copy.
  struct Waiting {
    BlockJob job;
    const BlockNote* earlier = nullptr;
  };

  Status Wait(uint64_t size, Waiting waiting);
  Result<Packed> Pack(const RawBlock& block) const;
  Status Append(const BlockNote& note, ByteView fresh, ByteView copied);
  Status Write(ByteView bytes);
  Status WriteHeld();
  Status WriteTable(bundle::Anchor& anchor);

  const runtime::BundleKey* key_;
  ByteSink sink_;
  const EarlierBundle* earlier_;
  std::unordered_map<Hash, std::span<const BlockNote>> by_recipe_;
  std::unordered_map<Hash, const BlockNote*> by_raw_;
  std::vector<Waiting> waiting_;
  uint64_t waiting_size_ = 0;
  std::vector<BlockNote> notes_;
  Bytes header_;
  /// What is yet to be written: these bytes, and then this run of the earlier bundle's.
  Bytes held_;
  ByteView held_run_;
  uint64_t size_ = 0;
  Sha256Stream hasher_;
};

}  // namespace databuild
