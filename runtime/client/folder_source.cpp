#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder_events.h"
#include "runtime/client/archive.h"
#include "runtime/client/source.h"

namespace databuild::client {
namespace {

// An event ends the wait at once. This bounds a close, and serves a file system without events.
constexpr Milliseconds kLongestWait(100);

class FolderSource final : public Source {
 public:
  explicit FolderSource(const std::string& folder) : folder_(folder), blobs_(folder) {
    events_.Watch(folder);
  }

  Result<Bytes> ReadRoot(const std::stop_token& stop) override { return Read("manifest", stop); }

  Result<Bytes> AwaitRoot(const Digest& known, const std::stop_token& stop) override {
    events_.Wait(kLongestWait);
    events_.Take();
    DB_ASSIGN(Bytes root, ReadRoot(stop));
    return Sha256(root) == known ? Bytes() : std::move(root);
  }

  Result<Bytes> ReadBlob(const Digest& digest, std::optional<uint64_t>,
                         const std::stop_token&) override {
    return blobs_.Read(digest);
  }

  bool HasLocally(const Digest& digest, uint64_t size) const override {
    return blobs_.Has(digest, size);
  }

  Result<Bytes> Read(const std::string& path, const std::stop_token&) override {
    return ReadFile(JoinPath(folder_, path));
  }

  Http* server() override { return nullptr; }

 private:
  const std::string folder_;
  const Archive blobs_;
  const FolderEvents events_;
};

}  // namespace

std::unique_ptr<Source> MakeFolderSource(const std::string& folder) {
  return std::make_unique<FolderSource>(folder);
}

}  // namespace databuild::client
