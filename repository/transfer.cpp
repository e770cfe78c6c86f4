#include "repository/transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/platform/identity.h"

namespace databuild::repository {
namespace {

constexpr uint64_t kBatchBytes = uint64_t{4} << 20;
// What an item adds to a message, at least. It bounds the number in a batch.
constexpr uint64_t kItemBytes = 256;

Diagnostic Damaged(const FileId& file) {
  return Error(codes::kDamagedFile,
               fmt::format("the repository's copy of {} is absent or damaged", file.digest.Hex()),
               "restore that file of its store from a backup");
}

class Uploader {
 public:
  explicit Uploader(Repository& repository) : repository_(repository) {}

  Status Add(const OutgoingFile& file) {
    Piece piece{file.id};
    Sha256Stream hasher;
    const auto changed = [&] {
      return Error(codes::kSourceChanged, "the file changed while it was being sent",
                   "run the command again once it is saved")
          .In(file.path);
    };
    DB_TRY(file.source([&](ByteView bytes) -> Status {
      if (piece.offset + piece.data.size() + bytes.size() > file.id.size) return changed();
      hasher.Update(bytes);
      for (; !bytes.empty(); bytes.remove_prefix(std::min<size_t>(bytes.size(), kBatchBytes))) {
        if (piece.data.size() >= kBatchBytes) {
          const uint64_t next = piece.offset + piece.data.size();
          DB_TRY(Queue(std::exchange(piece, Piece{file.id, next})));
        }
        piece.data += bytes.substr(0, kBatchBytes);
      }
      return {};
    }));
    if (hasher.Finish() != file.id.digest) return changed();
    return Queue(std::move(piece));
  }

  Status Flush() {
    if (!request_.pieces.empty()) DB_TRY(repository_.Upload(request_));
    request_.pieces.clear();
    bytes_ = 0;
    return {};
  }

 private:
  Status Queue(Piece piece) {
    bytes_ += piece.data.size() + kItemBytes;
    request_.pieces.push_back(std::move(piece));
    return bytes_ >= kBatchBytes ? Flush() : Status();
  }

  Repository& repository_;
  UploadRequest request_{.upload = RandomHex(16)};
  uint64_t bytes_ = 0;
};

}  // namespace

Status UploadMissing(Repository& repository, const std::vector<OutgoingFile>& files) {
  constexpr size_t kPage = kBatchBytes / kItemBytes;
  Uploader uploader(repository);
  for (size_t first = 0; first < files.size(); first += kPage) {
    const size_t end = std::min(first + kPage, files.size());
    FindMissingRequest request;
    for (size_t i = first; i < end; ++i) request.files.push_back(files[i].id);
    DB_ASSIGN(const FindMissingReply reply, repository.FindMissing(request));
    std::set<FileId> missing(reply.files.begin(), reply.files.end());
    for (size_t i = first; i < end; ++i) {
      if (missing.erase(files[i].id) > 0) DB_TRY(uploader.Add(files[i]));
    }
    DB_TRY(uploader.Flush());
  }
  return {};
}

Status DownloadFile(Repository& repository, const FileId& file, const ByteSink& sink) {
  Sha256Stream hasher;
  for (uint64_t offset = 0; offset < file.size; offset += kBatchBytes) {
    const Range range{file, offset, std::min(kBatchBytes, file.size - offset)};
    DB_ASSIGN(const DownloadReply reply, repository.Download({{range}}));
    if (reply.data.size() != 1 || reply.data[0].size() != range.size) return Damaged(file);
    hasher.Update(reply.data[0]);
    DB_TRY(sink(reply.data[0]));
  }
  if (hasher.Finish() != file.digest) return Damaged(file);
  return {};
}

Status DownloadInto(Repository& repository, std::vector<FileId> files, BlobStore& store) {
  std::ranges::sort(files, {}, [](const FileId& file) { return std::tie(file.size, file.digest); });
  files.erase(std::unique(files.begin(), files.end()), files.end());
  Status damage;
  size_t next = 0;
  while (next < files.size() && files[next].size <= kBatchBytes) {
    DownloadRequest request;
    for (uint64_t bytes = 0;
         next < files.size() && files[next].size <= kBatchBytes && bytes < kBatchBytes; ++next) {
      request.ranges.push_back({files[next], 0, files[next].size});
      bytes += files[next].size + kItemBytes;
    }
    DB_ASSIGN(DownloadReply reply, repository.Download(request));
    reply.data.resize(request.ranges.size());
    for (size_t i = 0; i < reply.data.size(); ++i) {
      if (FileId::Of(reply.data[i]) == request.ranges[i].file) {
        DB_TRY(store.Put(reply.data[i]));
      } else if (damage.ok()) {
        damage = Damaged(request.ranges[i].file);
      }
    }
  }
  for (; next < files.size(); ++next) {
    const Status stored = store.PutStream(files[next].digest, [&](const ByteSink& sink) {
      return DownloadFile(repository, files[next], sink);
    });
    if (!stored.ok() && stored.error().code != codes::kDamagedFile) return stored;
    if (damage.ok()) damage = stored;
  }
  return damage;
}

Result<CommitReply> SendCommit(Repository& repository, CommitRequest request) {
  StageRequest page{.token = request.token};
  uint64_t bytes = 0;
  for (Change& change : request.changes) {
    if (bytes >= kBatchBytes) {
      DB_TRY(repository.Stage(page));
      page = {request.token, ++request.pages};
      bytes = 0;
    }
    bytes += kItemBytes + 2 * change.entry.path.size() + change.entry.content.sidecar.size();
    page.changes.push_back(std::move(change));
  }
  request.changes = std::move(page.changes);
  return repository.Commit(request);
}

}  // namespace databuild::repository
