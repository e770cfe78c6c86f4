#include "store/store_cleaner.h"

#include <algorithm>
#include <map>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/platform/sharing.h"
#include "core/platform/system.h"
#include "store/store_files.h"
#include "store/store_log.h"

namespace databuild {
namespace {

// About what a blob's rows take, in the database and the log.
constexpr uint64_t kRowBytes = 200;
constexpr size_t kLoggedAtOnce = 50'000;

class Cleaner {
 public:
  Cleaner(std::string folder, std::unique_ptr<Database> database, const StoreRoots& roots)
      : folder_(std::move(folder)), database_(std::move(database)), roots_(roots) {}

  Result<Cleaned> Run(const CleanLimits& limits) {
    // The log is rewritten last, so blobs that it alone names show that a cleaning was cut short.
    size_t only_logged = 0;
    DB_TRY(ReadLog(folder_, [&](const LoggedBatch& batch) {
      for (const LoggedBlob& blob : batch.blobs) {
        only_logged += stored_at_.Find(blob.digest) == nullptr ? 1 : 0;
        stored_at_[blob.digest] = std::max(TimeOf(blob.digest), batch.time);
      }
    }));
    std::vector<LoggedBlob> spare;
    for (const LoggedBlob& blob : Blobs()) {
      if (roots_.blobs.Find(blob.digest) == nullptr) spare.push_back(blob);
      only_logged -= stored_at_.Find(blob.digest) != nullptr ? 1 : 0;
    }
    DB_TRY(database_->status());
    std::ranges::stable_sort(spare, {},
                             [&](const LoggedBlob& blob) { return TimeOf(blob.digest); });
    Cleaned cleaned;
    for (const LoggedBlob& blob : spare) {
      if (TimeOf(blob.digest) >= limits.before && cleaned.bytes >= limits.bytes) break;
      ++cleaned.blobs;
      cleaned.bytes += blob.size + kRowBytes;
    }
    spare.resize(cleaned.blobs);
    if (limits.dry_run) return cleaned;
    if (!spare.empty()) DB_TRY(Forget(spare));
    // What frees space without needing any comes first, as the disk may be full.
    DB_TRY(RemoveUnnamedFiles());
    if (spare.empty() && only_logged == 0) return cleaned;
    DB_TRY(CompactPacks());
    DB_TRY(RewriteLog());
    database_->Run("VACUUM");
    // This waits for readers, and one may be idle. The last to close truncates the log anyway.
    database_->Run("PRAGMA busy_timeout=1000");
    database_->Run("PRAGMA wal_checkpoint(TRUNCATE)");
    DB_TRY(database_->status());
    return cleaned;
  }

 private:
  int64_t TimeOf(const Digest& digest) const {
    const int64_t* time = stored_at_.Find(digest);
    return time != nullptr ? *time : 0;
  }

  std::vector<LoggedBlob> Blobs() {
    std::vector<LoggedBlob> blobs;
    for (Rows row =
             database_->Query("SELECT digest, pack, start, size FROM blobs ORDER BY pack, start");
         row.Next();) {
      blobs.push_back({Digest::FromBytes(row.Blob(0)).value_or(Digest{}), row.Int(1),
                       static_cast<uint64_t>(row.Int(2)), static_cast<uint64_t>(row.Int(3))});
    }
    return blobs;
  }

  Status Forget(const std::vector<LoggedBlob>& blobs) {
    database_->BeginWrite();
    database_->Run("UPDATE store SET identity = randomblob(16)");
    for (const LoggedBlob& blob : blobs)
      database_->Run("DELETE FROM blobs WHERE digest = ?", blob.digest);
    // A result starts with its blob's digest.
    database_->Run(
        "DELETE FROM compiled_assets WHERE substr(result, 1, 32) NOT IN (SELECT digest FROM "
        "blobs)");
    database_->Run(
        "DELETE FROM compiled_references WHERE key NOT IN (SELECT key FROM compiled_assets)");
    std::vector<Hash> scans;
    for (Rows row = database_->Query("SELECT key FROM scans"); row.Next();) {
      const Hash key = Hash::FromBytes(row.Blob(0)).value_or(Hash{});
      if (roots_.scans.Find(key) == nullptr) scans.push_back(key);
    }
    for (const Hash& key : scans) database_->Run("DELETE FROM scans WHERE key = ?", key);
    return database_->Commit();
  }

  Status RemoveUnnamedFiles() {
    for (const FolderEntry& bucket : EntriesOf(folder_ + "/blobs"))
      RemoveHalfWritten(folder_ + "/blobs/" + bucket.name);
    for (const FolderEntry& file : StoreFilesIn(folder_)) {
      const std::optional<Digest> digest = Digest::Parse(FileNameOf(file.name));
      const bool named =
          !digest ||
          database_->QueryInt("SELECT 1 FROM blobs WHERE digest = ? AND pack = 0", *digest) != 0;
      DB_TRY(database_->status());
      if (!named) DB_TRY(RemovePath(file.name));
    }
    RemoveHalfWritten(folder_);
    return {};
  }

  // A pack's survivors are copied and recorded before it is removed.
  Status CompactPacks() {
    std::map<int64_t, std::vector<LoggedBlob>> packs;
    for (const LoggedBlob& blob : Blobs()) packs[blob.pack].push_back(blob);
    const int64_t last = database_->QueryInt("SELECT newest_pack FROM store");
    DB_TRY(database_->status());
    // Numbers are never used twice, and the newest pack always exists.
    DB_TRY(files_.AppendToPack(last, "", true));
    database_->Run("UPDATE store SET newest_pack = ?", last + 1);
    for (int64_t pack = 1; pack <= last; ++pack) {
      uint64_t used = 0;
      for (const LoggedBlob& blob : packs[pack]) used += blob.size;
      const std::optional<FileStatus> status = StatusOf(files_.PackPath(pack));
      if (!status || (used > 0 && used >= status->size)) continue;
      if (Interrupted()) return InterruptedError();
      DB_TRY(Move(packs[pack]));
      DB_TRY(RemovePath(files_.PackPath(pack)));
    }
    // A pack that came back after the log was rewritten would never be looked at again.
    DB_TRY(SyncPath(folder_ + "/packs"));
    return database_->status();
  }

  Status Move(std::vector<LoggedBlob> blobs) {
    Bytes bytes;
    for (LoggedBlob& blob : blobs) {
      const uint64_t offset = bytes.size();
      // A damaged one keeps its length, and is found out when it is read.
      DB_TRY(files_.Read(blob.digest, {blob.pack, blob.offset, blob.size}, AppendTo(bytes)));
      bytes.resize(offset + blob.size);
      blob.offset = offset;
    }
    database_->BeginWrite();
    const int64_t newest = database_->QueryInt("SELECT newest_pack FROM store");
    DB_TRY(database_->status());
    DB_ASSIGN(const BlobPlace start, files_.AppendToPack(newest, bytes));
    for (LoggedBlob& blob : blobs)
      blob = {blob.digest, start.pack, start.offset + blob.offset, blob.size};
    const LoggedBatch moved{0, std::move(blobs)};
    InsertRows(*database_, moved);
    DB_TRY(AppendToLog(folder_, moved));
    database_->Run("UPDATE store SET newest_pack = ?", start.pack);
    return database_->Commit();
  }

  Status RewriteLog() {
    DB_ASSIGN(AtomicFile log, AtomicFile::Create(StoreLogPath(folder_)));
    std::map<int64_t, LoggedBatch> by_time;
    for (const LoggedBlob& blob : Blobs()) by_time[TimeOf(blob.digest)].blobs.push_back(blob);
    for (auto& [time, batch] : by_time) {
      batch.time = time;
      DB_TRY(log.Append(EncodeLogRecord(batch)));
    }
    LoggedBatch batch;
    for (Rows row = database_->Query("SELECT key, result, entries FROM compiled_assets LEFT JOIN "
                                     "compiled_references USING(key)");
         row.Next();) {
      batch.results.push_back(
          {Hash::FromBytes(row.Blob(0)).value_or(Hash{}), Bytes(row.Blob(1)), Bytes(row.Blob(2))});
      if (batch.results.size() == kLoggedAtOnce)
        DB_TRY(log.Append(EncodeLogRecord(std::exchange(batch, {}))));
    }
    DB_TRY(database_->status());
    DB_TRY(log.Append(EncodeLogRecord(batch)));
    DB_TRY(log.Commit(Durability::kSynced));
    ShareLikeItsFolder(StoreLogPath(folder_));
    return SyncPath(folder_);
  }

  const std::string folder_;
  const std::unique_ptr<Database> database_;
  const StoreRoots& roots_;
  BlobFiles files_{folder_};
  FlatMap<Digest, int64_t> stored_at_;
};

}  // namespace

Result<Cleaned> CleanStore(const std::string& folder, StoreRoots roots, const CleanLimits& limits) {
  DB_ASSIGN(const std::vector<Bytes> pinned, ReadPins(folder + "/pins", !limits.dry_run));
  for (const Bytes& digests : pinned) {
    for (size_t at = 0; at + sizeof(Digest) <= digests.size(); at += sizeof(Digest))
      roots.blobs[LoadRaw<Digest>(digests, at)] = true;
  }
  DB_ASSIGN(auto database,
            OpenStoreDatabase(folder, limits.dry_run ? Opening::kToLook : Opening::kToWrite));
  return Cleaner(folder, std::move(database), roots).Run(limits);
}

Result<File> PinBlobs(const std::string& folder, const std::vector<Digest>& digests) {
  DB_ASSIGN(Pin pin, MakePin(folder + "/pins"));
  Bytes bytes;
  for (const Digest& digest : digests) bytes += digest.view();
  DB_TRY(pin.file.WriteAt(0, bytes));
  return std::move(pin.file);
}

}  // namespace databuild
