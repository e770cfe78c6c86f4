#include "databuild/serve/blobs.h"

#include <fmt/core.h>

#include "core/platform/folder.h"

namespace databuild::serve {
namespace {

// Up to this size a blob is checked before any of it is sent.
constexpr uint64_t kLargestHeld = uint64_t{8} << 20;

}  // namespace

Result<std::shared_ptr<BranchlessStore>> Blobs::Store() {
  const std::lock_guard lock(mutex_);
  const auto inode = [&] {
    return StatusOf(cache_folder_ + "/branchless.db").value_or(FileStatus{}).inode;
  };
  // A flush ends the read transaction. The cache may also have been deleted.
  if (store_ == nullptr || inode() != database_inode_ || !store_->Flush().ok()) {
    store_.reset();
    DB_ASSIGN(store_, BranchlessStore::Open(cache_folder_));
    database_inode_ = inode();
  }
  // An idle reader would keep a cleaning from giving back the database's space.
  return std::shared_ptr<BranchlessStore>(
      store_.get(), [store = store_](BranchlessStore*) { static_cast<void>(store->Flush()); });
}

Result<std::shared_ptr<BranchlessStore>> Blobs::StoreWith(const Digest& digest,
                                                          std::optional<uint64_t> size) {
  DB_ASSIGN(std::shared_ptr<BranchlessStore> store, Store());
  if (store->Has(digest)) return store;
  if (size && !remote_.caches.empty()) {
    std::unique_lock lock(mutex_);
    // One that has given up on a server would never ask it again.
    if (farm_ == nullptr || !farm_->Warnings().empty()) farm_ = std::make_shared<Farm>(remote_);
    const std::shared_ptr<Farm> farm = farm_;
    lock.unlock();
    if (farm->Fetch({{digest, *size}}, *store).empty()) {
      DB_TRY(store->Flush());
      return store;
    }
  }
  return Error(codes::kMissingBlob, fmt::format("there is no blob {}", digest.Hex()),
               "read the manifest again");
}

Result<HttpReply> Blobs::Reply(const Digest& digest, std::optional<uint64_t> size) {
  DB_ASSIGN(const std::shared_ptr<BranchlessStore> store, StoreWith(digest, size));
  HttpReply reply{
      .etag = digest.Hex(), .source_size = store->SizeOf(digest).value_or(0), .sandboxed = true};
  if (reply.source_size > kLargestHeld) {
    reply.source = [store, digest](const ByteSink& sink) { return store->Stream(digest, sink); };
  } else {
    DB_ASSIGN(reply.body, store->Get(digest));
  }
  return reply;
}

}  // namespace databuild::serve
