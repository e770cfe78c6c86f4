#include "store/branchless_store.h"

#include <fmt/core.h>

#include <algorithm>

namespace databuild {
namespace {

constexpr size_t kLargeBlob = size_t{256} << 10;
constexpr size_t kMaxBatchBytes = size_t{64} << 20;
constexpr std::chrono::milliseconds kFlushInterval(500);

constexpr DatabaseSchema kSchema = {
    .version = 1,
    .pragmas =
        "PRAGMA page_size=8192; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
        "PRAGMA cache_size=-524288; PRAGMA journal_size_limit=16777216;",
    .tables = R"sql(
      CREATE TABLE store(identity BLOB NOT NULL, newest_pack INTEGER NOT NULL);
      INSERT INTO store VALUES(randomblob(16), 0);
      CREATE TABLE blobs(digest BLOB PRIMARY KEY, pack INTEGER, start INTEGER, size INTEGER)
        WITHOUT ROWID;
      CREATE TABLE scans(key BLOB PRIMARY KEY, scan BLOB) WITHOUT ROWID;
      CREATE TABLE compiled_assets(key BLOB PRIMARY KEY, result BLOB) WITHOUT ROWID;
      CREATE TABLE compiled_references(key BLOB PRIMARY KEY, entries BLOB) WITHOUT ROWID;
    )sql"};

}  // namespace

BranchlessStore::BranchlessStore(const std::string& folder, std::unique_ptr<Database> database)
    : files_(folder), database_(std::move(database)), next_flush_(Clock::now() + kFlushInterval) {}

Result<std::unique_ptr<BranchlessStore>> BranchlessStore::Open(const std::string& folder) {
  DB_ASSIGN(auto database, Database::Open(folder + "/branchless.db", kSchema));
  return std::unique_ptr<BranchlessStore>(new BranchlessStore(folder, std::move(database)));
}

Bytes BranchlessStore::Identity() {
  const std::lock_guard lock(mutex_);
  if (files_.LacksPack(database_->QueryInt("SELECT newest_pack FROM store"))) {
    database_->Run("UPDATE store SET identity = randomblob(16)");
  }
  return database_->QueryBlob("SELECT identity FROM store").value_or("");
}

std::optional<BlobPlace> BranchlessStore::Locate(const Digest& digest) {
  if (const auto found = batch_.large_blobs.find(digest); found != batch_.large_blobs.end()) {
    return found->second;
  }
  // Reads share a transaction until the next flush: locking for each would double their cost.
  database_->Begin();
  Rows row = database_->Query("SELECT pack, start, size FROM blobs WHERE digest = ?", digest);
  if (!row.Next()) return std::nullopt;
  return BlobPlace{row.Int(0), static_cast<uint64_t>(row.Int(1)),
                   static_cast<uint64_t>(row.Int(2))};
}

bool BranchlessStore::Holds(const Digest& digest) {
  if (batch_.small_blobs.contains(digest)) return true;
  const std::optional<BlobPlace> place = Locate(digest);
  return place && files_.Holds(digest, *place);
}

bool BranchlessStore::Has(const Digest& digest) {
  const std::lock_guard lock(mutex_);
  return Holds(digest);
}

Status BranchlessStore::Stream(const Digest& digest, const ByteSink& sink) {
  std::unique_lock lock(mutex_);
  if (const auto found = batch_.small_blobs.find(digest); found != batch_.small_blobs.end()) {
    const Bytes bytes = batch_.pack.substr(found->second.offset, found->second.size);
    lock.unlock();
    return sink(bytes);
  }
  const std::optional<BlobPlace> place = Locate(digest);
  DB_TRY(database_->status());
  lock.unlock();
  if (place) {
    DB_ASSIGN(const bool intact, files_.Read(digest, *place, sink));
    if (intact) return {};
    lock.lock();
    DB_TRY(FlushLocked());
    database_->BeginWrite();
    database_->Run("DELETE FROM blobs WHERE digest = ?", digest);
    database_->Run("UPDATE store SET identity = randomblob(16)");
    DB_TRY(database_->Commit());
  }
  return Error("missing-blob", fmt::format("blob {} is absent or damaged", digest.Hex()),
               "run `databuild --compile all`, which makes it again");
}

Result<Digest> BranchlessStore::Put(ByteView bytes) {
  const Digest digest = Sha256(bytes);
  if (bytes.size() >= kLargeBlob) {
    DB_TRY(PutStream(digest, [&](const ByteSink& sink) { return sink(bytes); }));
    return digest;
  }
  const std::lock_guard lock(mutex_);
  if (Holds(digest)) return digest;
  batch_.small_blobs.emplace(digest, BlobPlace{0, batch_.pack.size(), bytes.size()});
  batch_.pack += bytes;
  if (batch_.pack.size() > kMaxBatchBytes) DB_TRY(FlushLocked());
  return digest;
}

Status BranchlessStore::PutStream(const Digest& digest, const ByteSource& source) {
  if (Has(digest)) return {};
  DB_ASSIGN(const BlobPlace place, files_.WriteLarge(digest, source));
  const std::lock_guard lock(mutex_);
  batch_.large_blobs.emplace(digest, place);
  return {};
}

std::optional<StoredResult> BranchlessStore::FindResult(const Hash& key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = batch_.results.find(key); found != batch_.results.end()) {
    return found->second;
  }
  database_->Begin();
  Rows row = database_->Query(
      "SELECT result, entries FROM compiled_assets LEFT JOIN compiled_references USING(key) "
      "WHERE key = ?",
      key);
  if (!row.Next()) return std::nullopt;
  return StoredResult{Bytes(row.Blob(0)), Bytes(row.Blob(1))};
}

void BranchlessStore::AddResult(const Hash& key, StoredResult result) {
  const std::lock_guard lock(mutex_);
  batch_.results.insert_or_assign(key, std::move(result));
}

std::optional<Bytes> BranchlessStore::FindScan(const Hash& key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = batch_.scans.find(key); found != batch_.scans.end()) return found->second;
  database_->Begin();
  return database_->QueryBlob("SELECT scan FROM scans WHERE key = ?", key);
}

void BranchlessStore::AddScan(const Hash& key, Bytes scan) {
  const std::lock_guard lock(mutex_);
  batch_.scans.insert_or_assign(key, std::move(scan));
}

Status BranchlessStore::WriteBlobs() {
  const auto record = [&](const Digest& digest, int64_t pack, uint64_t offset, uint64_t size) {
    database_->Run("REPLACE INTO blobs VALUES(?, ?, ?, ?)", digest, pack, offset, size);
  };
  std::vector<Digest> large;
  for (const auto& [digest, place] : batch_.large_blobs) {
    large.push_back(digest);
    record(digest, 0, 0, place.size);
  }
  DB_TRY(files_.SyncLarge(large));
  if (batch_.small_blobs.empty()) return {};

  const int64_t newest = database_->QueryInt("SELECT newest_pack FROM store");
  DB_TRY(database_->status());
  DB_ASSIGN(const BlobPlace start, files_.AppendToPack(newest, batch_.pack));
  database_->Run("UPDATE store SET newest_pack = ?", start.pack);
  for (const auto& [digest, place] : batch_.small_blobs) {
    record(digest, start.pack, start.offset + place.offset, place.size);
  }
  return {};
}

Status BranchlessStore::FlushLocked() {
  DB_TRY(failure_);
  DB_TRY(database_->Commit());
  if (batch_.small_blobs.empty() && batch_.large_blobs.empty() && batch_.results.empty() &&
      batch_.scans.empty()) {
    return {};
  }
  const Clock::time_point start = Clock::now();
  // The write lock also keeps other processes away from the pack.
  database_->BeginWrite();
  failure_ = WriteBlobs();
  DB_TRY(failure_);
  for (const auto& [key, scan] : batch_.scans) {
    database_->Run("REPLACE INTO scans VALUES(?, ?)", key, scan);
  }
  for (const auto& [key, stored] : batch_.results) {
    database_->Run("REPLACE INTO compiled_assets VALUES(?, ?)", key, stored.result);
    if (stored.references.empty()) continue;
    database_->Run("REPLACE INTO compiled_references VALUES(?, ?)", key, stored.references);
  }
  DB_TRY(database_->Commit());
  batch_ = {};
  next_flush_ =
      Clock::now() + std::max<Clock::duration>(kFlushInterval, (Clock::now() - start) * 9);
  return {};
}

Status BranchlessStore::Flush() {
  const std::lock_guard lock(mutex_);
  return FlushLocked();
}

void BranchlessStore::FlushIfDue() {
  const std::lock_guard lock(mutex_);
  if (Clock::now() >= next_flush_) failure_ = FlushLocked();
}

}  // namespace databuild
