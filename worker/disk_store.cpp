#include "worker/disk_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/newer_format.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "remote/index_format.h"

namespace databuild {
namespace {

constexpr std::string_view kFormatFile = "databuild-store";
constexpr ByteView kFormat = "version 1\n";
constexpr uint64_t kBlockBytes = 4096;
// A use within this time of the last one recorded is not written to the disk.
constexpr std::chrono::nanoseconds kStampInterval = std::chrono::hours(1);

uint64_t Footprint(uint64_t size) { return (size + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

Diagnostic Missing(const Digest& digest) {
  return Error(codes::kMissingBlob, fmt::format("blob {} is absent", digest.Hex()), "");
}

// The store deletes files, so it takes no folder that holds anyone else's.
Result<File> Claim(const std::string& folder) {
  const std::string path = JoinPath(folder, kFormatFile);
  DB_TRY(MakeFolders(folder));
  if (!IsFile(path)) {
    DB_ASSIGN(std::vector<FolderEntry> entries, ListFolder(folder));
    std::erase_if(entries, [](const FolderEntry& entry) { return entry.name == "lost+found"; });
    if (!entries.empty()) {
      return Error(codes::kFolderInUse, fmt::format("{} holds files, and is not a store", folder),
                   "give --store a new or empty folder");
    }
    DB_TRY(WriteFile(path, kFormat));
  }
  DB_ASSIGN(const Bytes format, ReadFile(path));
  DB_TRY(RefuseNewerText(folder, format, "version ", 1));
  if (format != kFormat) {
    return Error(codes::kDamagedFile, path + " is damaged",
                 "write `version 1` in it, or give --store another folder");
  }
  DB_ASSIGN(File lock, File::OpenToWrite(path));
  DB_ASSIGN(const bool taken, lock.TryLock());
  if (taken) return lock;
  return Error(codes::kFolderInUse, fmt::format("another worker is using {}", folder),
               "give each worker a store of its own");
}

}  // namespace

Result<std::unique_ptr<DiskStore>> DiskStore::Open(const std::string& folder, Limits limits) {
  DB_ASSIGN(File lock, Claim(folder));
  std::unique_ptr<DiskStore> store(new DiskStore(folder, limits, std::move(lock)));
  DB_TRY(MakeFolders(store->ScratchFolder()));
  DB_ASSIGN(const std::vector<FolderEntry> left, ListFolder(store->ScratchFolder()));
  for (const FolderEntry& job : left) {
    if (HasOwnPrefix(job.name)) DB_TRY(RemovePath(JoinPath(store->ScratchFolder(), job.name)));
  }
  DB_TRY(store->Load());
  DB_TRY(store->LoadReservations());
  store->Trim();
  return store;
}

std::string DiskStore::PathOf(Area area, const Digest& digest) const {
  const std::string hex = digest.Hex();
  return fmt::format("{}/{}/{:.2}/{}", folder_, area == Area::kBlobs ? "cas" : "ac", hex, hex);
}

std::string DiskStore::ReservationPath(const Digest& key) const {
  return folder_ + "/reserved/" + key.Hex();
}

Status DiskStore::Load() {
  std::vector<Entry> found;
  for (const Area area : {Area::kBlobs, Area::kResults}) {
    for (int first = 0; first < 256; ++first) {
      const std::string bucket(FolderOf(PathOf(area, {{static_cast<uint8_t>(first)}})));
      if (!IsFolder(bucket)) continue;
      DB_ASSIGN(const std::vector<FolderEntry> files, ListFolder(bucket));
      for (const auto& [name, status] : files) {
        if (const std::optional<Digest> digest = Digest::Parse(name)) {
          found.push_back({area, *digest, status.size, status.modified, status.modified});
        } else if (HasOwnPrefix(name)) {
          DB_TRY(RemovePath(JoinPath(bucket, name)));
        }
      }
    }
  }
  std::ranges::sort(found, {}, &Entry::used);
  for (const Entry& entry : found) Add(entry);
  return {};
}

Status DiskStore::LoadReservations() {
  const std::string folder(FolderOf(ReservationPath({})));
  if (!IsFolder(folder)) return {};
  DB_ASSIGN(const std::vector<FolderEntry> files, ListFolder(folder));
  for (const FolderEntry& file : files) {
    const std::optional<Digest> key = Digest::Parse(file.name);
    if (!key) continue;
    DB_ASSIGN(const Bytes list, ReadFile(ReservationPath(*key)));
    Hold(Area::kResults, *key, 1);
    for (const Digest& digest : DigestsIn(list)) Hold(Area::kBlobs, digest, 1);
  }
  return {};
}

void DiskStore::Add(const Entry& entry) {
  const auto [place, is_new] = IndexOf(entry.area).try_emplace(entry.digest);
  if (is_new) place->second = evictable_.insert(evictable_.end(), {entry.area, entry.digest});
  Entry& known = *place->second;
  const uint64_t growth = Footprint(entry.size) - Footprint(known.size);
  usage_.bytes += growth;
  if (known.reservations > 0) usage_.reserved_bytes += growth;
  known = {entry.area, entry.digest, entry.size, entry.used, entry.stamped, known.reservations};
  ListOf(known).splice(ListOf(known).end(), ListOf(known), place->second);
}

const DiskStore::Entry* DiskStore::Use(Area area, const Digest& digest) {
  const auto found = IndexOf(area).find(digest);
  if (found == IndexOf(area).end() || found->second->size == 0) return nullptr;
  Entry& entry = *found->second;
  entry.used = WallClock();
  if (entry.used - entry.stamped > kStampInterval.count()) {
    TouchFile(PathOf(area, digest));
    entry.stamped = entry.used;
  }
  ListOf(entry).splice(ListOf(entry).end(), ListOf(entry), found->second);
  return &entry;
}

// A reserved entry stays, with size 0, so that it is held again when it is uploaded again.
void DiskStore::Drop(Area area, const Digest& digest) {
  static_cast<void>(RemovePath(PathOf(area, digest)));
  Add({area, digest});
  const auto found = IndexOf(area).find(digest);
  if (found->second->reservations > 0) return;
  evictable_.erase(found->second);
  IndexOf(area).erase(found);
}

void DiskStore::Hold(Area area, const Digest& digest, int change) {
  if (!IndexOf(area).contains(digest)) Add({area, digest});
  const Entries::iterator entry = IndexOf(area).at(digest);
  Entries& before = ListOf(*entry);
  if (entry->reservations > 0) usage_.reserved_bytes -= Footprint(entry->size);
  entry->reservations = std::max<int64_t>(int64_t{entry->reservations} + change, 0);
  if (entry->reservations > 0) usage_.reserved_bytes += Footprint(entry->size);
  if (change < 0) entry->used = WallClock();
  ListOf(*entry).splice(ListOf(*entry).end(), before, entry);
}

void DiskStore::Evict() {
  const int64_t oldest = WallClock() - limits_.age.count();
  while (!evictable_.empty() &&
         (usage_.bytes > limits_.bytes || evictable_.front().used < oldest)) {
    const Entry entry = evictable_.front();
    ++(entry.used < oldest ? usage_.expiries : usage_.evictions);
    Drop(entry.area, entry.digest);
  }
}

void DiskStore::Trim() {
  const std::lock_guard lock(mutex_);
  Evict();
}

DiskStore::Usage DiskStore::usage() {
  const std::lock_guard lock(mutex_);
  return usage_;
}

bool DiskStore::Has(const BlobId& id) {
  if (id.size == 0) return id == BlobId::Of("");
  const std::lock_guard lock(mutex_);
  const Entry* entry = Use(Area::kBlobs, id.digest);
  if (entry == nullptr || entry->size != id.size) return false;
  const std::optional<FileStatus> status = StatusOf(PathOf(Area::kBlobs, id.digest));
  if (status && status->size == id.size) return true;
  Drop(Area::kBlobs, id.digest);
  return false;
}

Status DiskStore::Read(const BlobId& id, const ByteSink& sink) {
  if (!Has(id)) return Missing(id.digest);
  if (id.size == 0) return {};
  const Result<File> file = File::OpenToRead(PathOf(Area::kBlobs, id.digest));
  if (!file.ok()) return Missing(id.digest);
  DB_ASSIGN(const Digest read, file->StreamAndHash(sink));
  if (read == id.digest) return {};
  const std::lock_guard lock(mutex_);
  Drop(Area::kBlobs, id.digest);
  return Missing(id.digest);
}

Result<Bytes> DiskStore::Get(const BlobId& id) {
  Bytes bytes;
  DB_TRY(Read(id, AppendTo(bytes)));
  return bytes;
}

Status DiskStore::CheckRoom(uint64_t size) {
  if (size <= limits_.bytes && Footprint(size) + usage().reserved_bytes <= limits_.bytes) return {};
  return Error(codes::kStoreFull,
               fmt::format("{} bytes do not fit in the store; raise --store-size", size), "");
}

Status DiskStore::Admit(AtomicFile& file, Area area, const Digest& digest, uint64_t size,
                        Durability durability) {
  // Under the lock, so that no eviction falls between the rename and the entry.
  const std::lock_guard lock(mutex_);
  DB_TRY(file.Commit(durability));
  Add({area, digest, size, WallClock(), WallClock()});
  Evict();
  return {};
}

Status DiskStore::Write(const BlobId& id, const ByteSource& source) {
  if (id == BlobId::Of("")) return {};
  DB_TRY(CheckRoom(id.size));
  const Diagnostic wrong =
      Error(codes::kWrongDigest, fmt::format("the bytes are not blob {}", id.digest.Hex()), "");
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(PathOf(Area::kBlobs, id.digest)));
  Sha256Stream hasher;
  uint64_t size = 0;
  DB_TRY(source([&](ByteView piece) -> Status {
    if ((size += piece.size()) > id.size) return wrong;
    hasher.Update(piece);
    return file.Append(piece);
  }));
  if (BlobId{hasher.Finish(), size} != id) return wrong;
  return Admit(file, Area::kBlobs, id.digest, size);
}

// A result's file starts with the digest of the rest.
std::optional<Bytes> DiskStore::GetResult(const Digest& key) {
  const std::lock_guard lock(mutex_);
  if (Use(Area::kResults, key) == nullptr) return std::nullopt;
  const Result<Bytes> file = ReadFile(PathOf(Area::kResults, key));
  if (!file.ok() || file->size() < sizeof(Digest)) return std::nullopt;
  Bytes result = file->substr(sizeof(Digest));
  return file->starts_with(Sha256(result).view()) ? std::optional(std::move(result)) : std::nullopt;
}

Status DiskStore::PutResult(const Digest& key, ByteView result) {
  if (IsFile(ReservationPath(key))) {
    return Error(codes::kForbidden, "that name is reserved, and only --reserve replaces its build",
                 "");
  }
  return WriteResult(key, result, Durability::kLazy);
}

Status DiskStore::WriteResult(const Digest& key, ByteView result, Durability durability) {
  const Bytes bytes = Bytes(Sha256(result).view()).append(result);
  DB_TRY(CheckRoom(bytes.size()));
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(PathOf(Area::kResults, key)));
  DB_TRY(file.Append(bytes));
  return Admit(file, Area::kResults, key, bytes.size(), durability);
}

// Goes on past a damaged one, so that a client can replace them all at once.
Status DiskStore::CheckWhole(const std::vector<Digest>& blobs) {
  size_t lost = 0;
  for (const Digest& digest : blobs) {
    if (Interrupted()) return InterruptedError();
    std::unique_lock lock(mutex_);
    const Entry* entry = Use(Area::kBlobs, digest);
    const BlobId id{digest, entry != nullptr ? entry->size : 0};
    lock.unlock();
    if (!Read(id, [](ByteView) { return Status(); }).ok()) ++lost;
  }
  if (lost == 0) return {};
  return Error(codes::kMissingBlob,
               fmt::format("it had evicted or damaged {} of the build", Counted(lost, "blob")), "");
}

Status DiskStore::Reserve(const Digest& key, ByteView result, std::vector<Digest> blobs) {
  const std::lock_guard one_at_a_time(reserving_);
  std::erase(blobs, Sha256(""));
  std::ranges::sort(blobs);
  blobs.erase(std::unique(blobs.begin(), blobs.end()), blobs.end());
  const auto hold = [&](const std::vector<Digest>& digests, int change) {
    const std::lock_guard lock(mutex_);
    Hold(Area::kResults, key, change);
    for (const Digest& digest : digests) Hold(Area::kBlobs, digest, change);
  };
  const std::string path = ReservationPath(key);
  const bool replaces = IsFile(path);
  DB_ASSIGN(const Bytes earlier, replaces ? ReadFile(path) : Bytes());
  Bytes list;
  for (const Digest& digest : blobs) list += digest.view();
  // Both builds are held while the result changes, so that a crash leaves one of them whole.
  const auto prepare = [&]() -> Status {
    DB_TRY(CheckWhole(blobs));
    DB_TRY(SyncTree(folder_));
    return WriteFile(path, earlier + list);
  };
  hold(blobs, 1);
  if (const Status prepared = prepare(); !prepared.ok()) {
    hold(blobs, -1);
    return prepared;
  }
  DB_TRY(WriteResult(key, result, Durability::kSynced));
  if (!replaces) return {};
  DB_TRY(WriteFile(path, list));
  hold(DigestsIn(earlier), -1);
  return {};
}

}  // namespace databuild
