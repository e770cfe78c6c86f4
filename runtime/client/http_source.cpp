#include <set>

#include "formats/blob_path.h"
#include "runtime/client/archive.h"
#include "runtime/client/errors.h"
#include "runtime/client/source.h"

namespace databuild::client {
namespace {

constexpr int kMostWrongReplies = 3;
constexpr std::chrono::seconds kLongPoll(30);

class HttpSource final : public Source {
 public:
  HttpSource(std::unique_ptr<Http> http, const std::string& archive, Counters& counters)
      : http_(std::move(http)), archive_(archive), counters_(counters) {}

  Result<Bytes> ReadRoot(const std::stop_token& stop) override {
    return Download({.path = "manifest"}, std::nullopt, stop);
  }

  Result<Bytes> AwaitRoot(const Digest& known, const std::stop_token& stop) override {
    return Download(
        {.path = "manifest?after=" + known.Hex() + "&wait=" + std::to_string(kLongPoll.count()),
         .work = kLongPoll},
        std::nullopt, stop);
  }

  Result<Bytes> ReadBlob(const Digest& digest, std::optional<uint64_t> size,
                         const std::stop_token& stop) override {
    // Of several threads that want one blob, the later ones find it in the archive.
    std::unique_lock lock(mutex_);
    if (!ended_.wait(lock, stop, [&] { return reading_.insert(digest).second; }))
      return Cancelled();
    lock.unlock();
    Result<Bytes> bytes = ReadThroughArchive(digest, size, stop);
    lock.lock();
    reading_.erase(digest);
    ended_.notify_all();
    return bytes;
  }

  bool HasLocally(const Digest& digest, uint64_t size) const override {
    return archive_.Has(digest, size);
  }

  Result<Bytes> Read(const std::string& path, const std::stop_token& stop) override {
    DB_ASSIGN(HttpReply reply, http_->Send({.path = path, .work = kLongestBuild}, stop));
    return std::move(reply.body);
  }

  Http* server() override { return http_.get(); }

 private:
  Result<Bytes> ReadThroughArchive(const Digest& digest, std::optional<uint64_t> size,
                                   const std::stop_token& stop) {
    if (Result<Bytes> kept = archive_.Read(digest); kept.ok()) {
      ++counters_.archive_hits;
      return kept;
    }
    HttpRequest request{.path = BlobPath(digest), .is_blob = true};
    if (size) {
      request.path += "?size=" + std::to_string(*size);
      request.largest = *size;
    }
    DB_ASSIGN(Bytes bytes, Download(request, digest, stop));
    ++counters_.blobs_downloaded;
    archive_.Keep(digest, bytes);
    return bytes;
  }

  // With no `digest`, the ETag is checked if it is one. A plain web server's is not.
  Result<Bytes> Download(const HttpRequest& request, const std::optional<Digest>& digest,
                         const std::stop_token& stop) {
    for (int attempt = 1;; ++attempt, ++counters_.retries) {
      Result<HttpReply> reply = http_->Send(request, stop);
      if (!reply.ok() && reply.error().code != codes::kDamagedFile) return reply.error();
      if (reply.ok()) {
        if (reply->status == 304 && !digest) return Bytes();
        const std::optional<Digest> expected = digest ? digest : Digest::Parse(reply->etag);
        if (!expected || Sha256(reply->body) == *expected) return std::move(reply->body);
      }
      if (attempt == kMostWrongReplies)
        return Error(codes::kDamagedFile,
                     "the server's " + request.path + " does not match its digest",
                     "check the server's cache, and any proxy before it");
    }
  }

  const std::unique_ptr<Http> http_;
  Archive archive_;
  Counters& counters_;
  std::mutex mutex_;
  std::condition_variable_any ended_;
  std::set<Digest> reading_;  // Guarded by mutex_.
};

}  // namespace

std::unique_ptr<Source> MakeHttpSource(std::unique_ptr<Http> http, const std::string& archive,
                                       Counters& counters) {
  return std::make_unique<HttpSource>(std::move(http), archive, counters);
}

}  // namespace databuild::client
