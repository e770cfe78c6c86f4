// The tree of files of docs/serve.md, on a disk or under a URL.
#pragma once
#include <memory>

#include "core/digest.h"
#include "runtime/client/http.h"

namespace databuild::client {

/// Threads may share one.
class Source {
 public:
  virtual ~Source() = default;

  virtual Result<Bytes> ReadRoot(const std::stop_token& stop) = 0;
  /// Waits a while for a root other than `known`. Empty when none came. For one thread.
  virtual Result<Bytes> AwaitRoot(const Digest& known, const std::stop_token& stop) = 0;
  /// Checked against its digest. Only assets have a known size.
  virtual Result<Bytes> ReadBlob(const Digest& digest, std::optional<uint64_t> size,
                                 const std::stop_token& stop) = 0;
  /// Whether reading it needs no download.
  virtual bool HasLocally(const Digest& digest, uint64_t size) const = 0;
  /// A file that is not a blob.
  virtual Result<Bytes> Read(const std::string& path, const std::stop_token& stop) = 0;
  /// Null for a folder.
  virtual Http* server() = 0;
};

std::unique_ptr<Source> MakeFolderSource(const std::string& folder);
std::unique_ptr<Source> MakeHttpSource(std::unique_ptr<Http> http, const std::string& archive,
                                       Counters& counters);

/// How long a live server may build before it answers.
inline constexpr Milliseconds kLongestBuild = std::chrono::hours(1);

}  // namespace databuild::client
