#pragma once
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "core/flat_map.h"
#include "store/blob_files.h"
#include "store/database.h"
#include "store/result_store.h"

namespace databuild {

struct LoggedBlob;

/// All that holds on any branch: blobs, and results by the hash of their inputs. Several processes
/// may share one, and any thread may call any method. Additions can be read at once, and are
/// written in sorted batches, each blob before any row that names it.
class BranchlessStore final : public ResultStore {
 public:
  static Result<std::unique_ptr<BranchlessStore>> Open(const std::string& folder,
                                                       Opening opening = Opening::kToWrite);

  Bytes Identity() override;
  Status ChangeIdentity() override;

  bool Has(const Digest& digest) override;
  Status Stream(const Digest& digest, const ByteSink& sink) override;
  Result<Digest> Put(ByteView bytes) override;
  Status PutStream(const Digest& digest, const ByteSource& source) override;

  /// Of a blob that has been flushed.
  std::optional<uint64_t> SizeOf(const Digest& digest);

  std::optional<StoredResult> FindResult(const Hash& key) override;
  void AddResult(const Hash& key, StoredResult result) override;
  std::optional<Bytes> FindScan(const Hash& key) override;
  void AddScan(const Hash& key, Bytes scan) override;

  Status Flush() override;
  /// Flushes twice a second, or less often if that would take over a tenth of the time.
  void FlushIfDue();

 private:
  using Clock = std::chrono::steady_clock;

  struct Batch {
    Bytes pack;
    /// Offsets are into `pack`.
    FlatMap<Digest, BlobPlace> small_blobs;
    FlatMap<Digest, BlobPlace> large_blobs;
    FlatMap<Hash, StoredResult> results;
    FlatMap<Hash, Bytes> scans;
    /// Roughly, of all the above.
    size_t bytes = 0;
  };

  BranchlessStore(const std::string& folder, std::unique_ptr<Database> database);
  // These need mutex_ held.
  std::optional<BlobPlace> Locate(const Digest& digest);
  bool Holds(const Digest& digest);
  Status FlushLocked();
  Status WriteBlobs(std::vector<LoggedBlob>& written);
  void Grow(size_t bytes);
  /// False when the database is known to lack the key.
  bool MayHaveStored(ByteView key) const;
  void NoteStored(ByteView key);

  BlobFiles files_;
  std::mutex mutex_;  // Guards all below.
  std::unique_ptr<Database> database_;
  Batch batch_;
  /// A store that was empty when opened needs no query for a key that this process has not written.
  /// That overlooks another process's results, which costs a compile and nothing else.
  bool began_empty_;
  std::vector<bool> written_;
  Status failure_;
  Clock::time_point next_flush_;
};

}  // namespace databuild
