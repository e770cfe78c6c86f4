#include "repository/server/handlers.h"

namespace databuild::repository {
namespace {

constexpr uint64_t kLargestDownload = uint64_t{16} << 20;

}  // namespace

Result<FindMissingReply> HandleFindMissing(Transaction& transaction,
                                           const FindMissingRequest& request) {
  FindMissingReply reply;
  for (const FileId& file : request.files) {
    if (transaction.files.Has(file)) {
      // A commit is about to name it, so pruning must pass it over.
      TouchFile(transaction.files.PathOf(file.digest));
    } else {
      reply.files.push_back(file);
    }
  }
  return reply;
}

Result<UploadReply> HandleUpload(Transaction& transaction, const UploadRequest& request) {
  DB_TRY(transaction.files.Receive(request));
  return UploadReply{};
}

Result<DownloadReply> HandleDownload(Transaction& transaction, const DownloadRequest& request) {
  DownloadReply reply;
  uint64_t room = kLargestDownload;
  for (const Range& range : request.ranges) {
    if (range.size > room)
      return Error(codes::kTooLarge, "a download is 16 MiB at most", "ask for less");
    room -= range.size;
    Bytes& data = reply.data.emplace_back();
    const Result<File> file = File::OpenToRead(transaction.files.PathOf(range.file.digest));
    if (!file.ok()) continue;
    Result<Bytes> read = file->ReadAt(range.offset, range.size);
    if (read.ok()) data = *std::move(read);
  }
  return reply;
}

}  // namespace databuild::repository
