#pragma once
#include <memory>
#include <mutex>

#include "databuild/serve/http/http.h"
#include "remote/farm.h"
#include "store/branchless_store.h"

namespace databuild::serve {

/// The project's store, as builds fill it, with the farm behind it. Any thread may call any method.
class Blobs {
 public:
  Blobs(std::string cache_folder, RemoteSettings remote)
      : cache_folder_(std::move(cache_folder)), remote_(std::move(remote)) {}

  /// It sees all that builds have stored before this call.
  Result<std::shared_ptr<BranchlessStore>> Store();
  /// The store, once it has the blob. Without a size the farm cannot be asked.
  Result<std::shared_ptr<BranchlessStore>> StoreWith(const Digest& digest,
                                                     std::optional<uint64_t> size);
  Result<HttpReply> Reply(const Digest& digest, std::optional<uint64_t> size);

 private:
  const std::string cache_folder_;
  const RemoteSettings remote_;
  std::mutex mutex_;  // Guards all below.
  std::shared_ptr<BranchlessStore> store_;
  uint64_t database_inode_ = 0;
  std::shared_ptr<Farm> farm_;
};

}  // namespace databuild::serve
