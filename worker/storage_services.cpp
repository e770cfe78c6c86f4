// Blobs: in batches, and as streams.
#include <algorithm>
#include <charconv>

#include "core/platform/system.h"
#include "core/text.h"
#include "proto/bytestream.grpc.pb.h"
#include "proto/remote_execution.grpc.pb.h"
#include "remote/grpc/messages.h"
#include "worker/services.h"

namespace databuild {
namespace {

namespace bytestream = google::bytestream;

void SetStatus(google::rpc::Status& out, const grpc::Status& status) {
  out.set_code(status.error_code());
  out.set_message(status.error_message());
}

grpc::Status BatchTooLarge() {
  return {grpc::INVALID_ARGUMENT, fmt::format("a batch may hold {} bytes", kMaxBatchBytes)};
}

// `[INSTANCE/][uploads/UUID/]blobs/HASH/SIZE[/ANYTHING]`. No segment of an instance is `blobs`.
std::optional<BlobId> ParseResource(std::string_view name) {
  const std::vector<std::string_view> segments = Split(name, '/');
  const auto blobs = std::ranges::find(segments, "blobs");
  if (segments.end() - blobs < 3) return std::nullopt;
  const std::optional<Digest> digest = Digest::Parse(blobs[1]);
  uint64_t size = 0;
  const char* end = blobs[2].data() + blobs[2].size();
  const auto parsed = std::from_chars(blobs[2].data(), end, size);
  if (!digest || parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return BlobId{*digest, size};
}

class StorageService final : public reapi::ContentAddressableStorage::Service {
 public:
  explicit StorageService(WorkerState& state) : state_(state) {}

  grpc::Status FindMissingBlobs(grpc::ServerContext* call,
                                const reapi::FindMissingBlobsRequest* request,
                                reapi::FindMissingBlobsResponse* response) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kRead));
    for (const reapi::Digest& digest : request->blob_digests()) {
      const std::optional<BlobId> id = FromMessage(digest);
      if (!id) return BadDigest();
      if (!state_.store.Has(*id)) *response->add_missing_blob_digests() = digest;
    }
    return {};
  }

  grpc::Status BatchUpdateBlobs(grpc::ServerContext* call,
                                const reapi::BatchUpdateBlobsRequest* request,
                                reapi::BatchUpdateBlobsResponse* response) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kExecute));
    uint64_t total = 0;
    for (const auto& blob : request->requests()) total += blob.data().size();
    if (total > kMaxBatchBytes) return BatchTooLarge();
    for (const auto& blob : request->requests()) {
      auto& answer = *response->add_responses();
      *answer.mutable_digest() = blob.digest();
      const std::optional<BlobId> id = FromMessage(blob.digest());
      SetStatus(*answer.mutable_status(), id ? Store(*id, blob.data()) : BadDigest());
    }
    return {};
  }

  grpc::Status BatchReadBlobs(grpc::ServerContext* call,
                              const reapi::BatchReadBlobsRequest* request,
                              reapi::BatchReadBlobsResponse* response) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kRead));
    uint64_t total = 0;
    for (const reapi::Digest& digest : request->digests()) {
      const std::optional<BlobId> id = FromMessage(digest);
      if (!id) return BadDigest();
      if ((total += id->size) > kMaxBatchBytes) return BatchTooLarge();
    }
    for (const reapi::Digest& digest : request->digests()) {
      auto& answer = *response->add_responses();
      *answer.mutable_digest() = digest;
      Result<Bytes> bytes = state_.store.Get(*FromMessage(digest));
      state_.CountRead(bytes.ok());
      SetStatus(*answer.mutable_status(), bytes.ok() ? grpc::Status() : ToGrpc(bytes.error()));
      if (bytes.ok()) answer.set_data(*std::move(bytes));
    }
    return {};
  }

 private:
  grpc::Status Store(const BlobId& id, ByteView bytes) {
    ++state_.blobs_received;
    const Status written =
        state_.store.Write(id, [&](const ByteSink& sink) { return sink(bytes); });
    return written.ok() ? grpc::Status() : ToGrpc(written.error());
  }

  WorkerState& state_;
};

class ByteStreamService final : public bytestream::ByteStream::Service {
 public:
  explicit ByteStreamService(WorkerState& state) : state_(state) {}

  grpc::Status Read(grpc::ServerContext* call, const bytestream::ReadRequest* request,
                    grpc::ServerWriter<bytestream::ReadResponse>* writer) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kRead));
    const std::optional<BlobId> id = ParseResource(request->resource_name());
    if (!id) return BadDigest();
    auto skip = static_cast<uint64_t>(request->read_offset());
    if (skip > id->size || request->read_limit() < 0) {
      return {grpc::OUT_OF_RANGE, "the range lies outside the blob"};
    }
    uint64_t left = request->read_limit() > 0 ? request->read_limit() : id->size;
    // The whole blob is read even for a range, as only then can it be checked.
    const Status read = state_.store.Read(*id, [&](ByteView bytes) -> Status {
      const uint64_t skipped = std::min<uint64_t>(skip, bytes.size());
      bytes = bytes.substr(skipped, left);
      skip -= skipped;
      left -= bytes.size();
      for (size_t at = 0; at < bytes.size(); at += kStreamPiece) {
        bytestream::ReadResponse response;
        response.set_data(Bytes(bytes.substr(at, kStreamPiece)));
        if (!writer->Write(response)) return InterruptedError();
      }
      return {};
    });
    state_.CountRead(read.ok());
    return read.ok() ? grpc::Status() : ToGrpc(read.error());
  }

  grpc::Status Write(grpc::ServerContext* call,
                     grpc::ServerReader<bytestream::WriteRequest>* reader,
                     bytestream::WriteResponse* response) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kExecute));
    bytestream::WriteRequest request;
    reader->Read(&request);
    const std::optional<BlobId> id = ParseResource(request.resource_name());
    if (!id) return BadDigest();
    ++state_.blobs_received;
    const Status written = state_.store.Write(*id, [&](const ByteSink& sink) -> Status {
      int64_t offset = 0;
      do {
        if (request.write_offset() != offset) {
          return Error(codes::kWrongDigest, "an upload must start at 0, and have no gap", "");
        }
        offset += static_cast<int64_t>(request.data().size());
        DB_TRY(sink(request.data()));
      } while (!request.finish_write() && reader->Read(&request));
      return {};
    });
    if (!written.ok()) return ToGrpc(written.error());
    response->set_committed_size(static_cast<int64_t>(id->size));
    return {};
  }

  // Half an upload is not kept, so a client starts again.
  grpc::Status QueryWriteStatus(grpc::ServerContext* call,
                                const bytestream::QueryWriteStatusRequest* request,
                                bytestream::QueryWriteStatusResponse* response) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kRead));
    const std::optional<BlobId> id = ParseResource(request->resource_name());
    if (!id) return BadDigest();
    response->set_complete(state_.store.Has(*id));
    response->set_committed_size(response->complete() ? static_cast<int64_t>(id->size) : 0);
    return {};
  }

 private:
  WorkerState& state_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeStorageService(WorkerState& state) {
  return std::make_unique<StorageService>(state);
}

std::unique_ptr<grpc::Service> MakeByteStreamService(WorkerState& state) {
  return std::make_unique<ByteStreamService>(state);
}

}  // namespace databuild
