#include "remote/grpc/blob_transfer.h"

#include <algorithm>

namespace databuild {
namespace {

// What a digest and its status take in a message.
constexpr uint64_t kEntryBytes = 96;
constexpr uint64_t kLargestBatched = uint64_t{1} << 20;

const BlobId& IdOf(const BlobId& id) { return id; }
const BlobId& IdOf(const OutgoingBlob& blob) { return blob.id; }

Diagnostic Passed() { return Error(codes::kBlobPassedOver, "", ""); }

}  // namespace

BlobTransfer::BlobTransfer(Connection& connection)
    : connection_(connection),
      instance_(connection.options().address.instance),
      storage_(reapi::ContentAddressableStorage::NewStub(connection.channel())),
      streams_(google::bytestream::ByteStream::NewStub(connection.channel())) {}

void BlobTransfer::LimitBatches(int64_t bytes) {
  if (bytes > 0) batch_limit_ = std::min(kMaxBatchBytes, static_cast<uint64_t>(bytes));
}

std::string BlobTransfer::InInstance(const std::string& resource) const {
  return instance_.empty() ? resource : instance_ + "/" + resource;
}

template <typename Item, typename Batch, typename Stream>
Status BlobTransfer::Divide(const std::vector<Item>& items, const Batch& batch,
                            const Stream& stream) {
  std::vector<const Item*> waiting;
  uint64_t bytes = 0;
  for (const Item& item : items) {
    if (IdOf(item).size > kLargestBatched || IdOf(item).size + kEntryBytes > batch_limit_) {
      DB_TRY(stream(item));
      continue;
    }
    if (bytes + IdOf(item).size + kEntryBytes > batch_limit_) {
      DB_TRY(batch(waiting));
      waiting.clear();
      bytes = 0;
    }
    waiting.push_back(&item);
    bytes += IdOf(item).size + kEntryBytes;
  }
  return waiting.empty() ? Status() : batch(waiting);
}

Result<std::vector<BlobId>> BlobTransfer::FindMissing(const std::vector<BlobId>& ids,
                                                      const std::stop_token& stop) {
  const size_t most = std::max<size_t>(batch_limit_ / kEntryBytes, 1);
  std::vector<BlobId> missing;
  for (size_t first = 0; first < ids.size(); first += most) {
    reapi::FindMissingBlobsRequest request;
    request.set_instance_name(instance_);
    for (size_t i = first; i < std::min(first + most, ids.size()); ++i) {
      *request.add_blob_digests() = ToMessage(ids[i]);
    }
    reapi::FindMissingBlobsResponse response;
    Call call(connection_, stop);
    DB_TRY(call.Check(storage_->FindMissingBlobs(call.context(), request, &response)));
    for (const reapi::Digest& digest : response.missing_blob_digests()) {
      if (const std::optional<BlobId> id = FromMessage(digest)) missing.push_back(*id);
    }
  }
  return missing;
}

Status BlobTransfer::Upload(const std::vector<OutgoingBlob>& blobs, const std::stop_token& stop) {
  return Divide(
      blobs, [&](const auto& batch) { return UploadBatch(batch, stop); },
      [&](const OutgoingBlob& blob) { return UploadStream(blob, stop); });
}

Status BlobTransfer::UploadBatch(std::span<const OutgoingBlob* const> blobs,
                                 const std::stop_token& stop) {
  reapi::BatchUpdateBlobsRequest request;
  request.set_instance_name(instance_);
  for (const OutgoingBlob* blob : blobs) {
    reapi::BatchUpdateBlobsRequest::Request& entry = *request.add_requests();
    *entry.mutable_digest() = ToMessage(blob->id);
    DB_TRY(blob->source(AppendTo(*entry.mutable_data())));
    connection_.uploaded_bytes += blob->id.size;
  }
  reapi::BatchUpdateBlobsResponse response;
  // A server may write a file for each blob before it answers.
  Call call(connection_, stop,
            connection_.options().timeout + std::chrono::seconds(blobs.size() / 500));
  DB_TRY(call.Check(storage_->BatchUpdateBlobs(call.context(), request, &response)));
  for (const auto& entry : response.responses()) {
    DB_TRY(call.Check(
        {static_cast<grpc::StatusCode>(entry.status().code()), entry.status().message()}));
  }
  return {};
}

Status BlobTransfer::UploadStream(const OutgoingBlob& blob, const std::stop_token& stop) {
  Call call(connection_, stop);
  google::bytestream::WriteResponse response;
  const auto writer = streams_->Write(call.context(), &response);
  google::bytestream::WriteRequest request;
  request.set_resource_name(
      InInstance("uploads/" + connection_.invocation() + "/" + ResourceName(blob.id)));
  // A server closes the stream early when it fails, and when someone else finishes the same blob.
  bool closed = false;
  const Status read = blob.source([&](ByteView bytes) -> Status {
    // A source that has grown fails once it has been read to its end.
    bytes = bytes.substr(0, blob.id.size - request.write_offset());
    for (size_t at = 0; at < bytes.size(); at += kStreamPiece) {
      const ByteView piece = bytes.substr(at, kStreamPiece);
      request.set_data(piece.data(), piece.size());
      // With the last bytes, as some servers insist.
      request.set_finish_write(request.write_offset() + piece.size() == blob.id.size);
      closed = !writer->Write(request);
      if (closed) return Passed();
      call.MadeProgress();
      connection_.uploaded_bytes += piece.size();
      request.set_write_offset(request.write_offset() + static_cast<int64_t>(piece.size()));
    }
    return {};
  });
  if (read.ok()) {
    writer->WritesDone();
  } else if (!closed) {
    call.context()->TryCancel();
  }
  const grpc::Status status = writer->Finish();
  if (!closed) DB_TRY(read);
  DB_TRY(call.Check(status));
  if (response.committed_size() == static_cast<int64_t>(blob.id.size)) return {};
  return call.Check({grpc::DATA_LOSS, "the server kept only part of a blob"});
}

Status BlobTransfer::Download(const std::vector<BlobId>& ids, BlobStore& into,
                              const std::stop_token& stop) {
  // Not every server has the empty blob to give.
  std::vector<BlobId> wanted = ids;
  if (std::erase(wanted, BlobId::Of("")) > 0) DB_TRY(into.Put(""));
  return Divide(
      wanted, [&](const auto& batch) { return DownloadBatch(batch, into, stop); },
      [&](const BlobId& id) { return DownloadStream(id, into, stop); });
}

Status BlobTransfer::DownloadBatch(std::span<const BlobId* const> ids, BlobStore& into,
                                   const std::stop_token& stop) {
  reapi::BatchReadBlobsResponse response;
  if (reads_batches_) {
    reapi::BatchReadBlobsRequest request;
    request.set_instance_name(instance_);
    for (const BlobId* id : ids) *request.add_digests() = ToMessage(*id);
    Call call(connection_, stop,
              connection_.options().timeout + std::chrono::seconds(ids.size() / 500));
    const grpc::Status status = storage_->BatchReadBlobs(call.context(), request, &response);
    if (status.error_code() == grpc::UNIMPLEMENTED) {
      reads_batches_ = false;
    } else {
      DB_TRY(call.Check(status));
    }
  }
  if (!reads_batches_) {
    for (const BlobId* id : ids) DB_TRY(DownloadStream(*id, into, stop));
  }
  for (const auto& entry : response.responses()) {
    if (entry.status().code() != grpc::OK) continue;
    connection_.downloaded_bytes += entry.data().size();
    if (FromMessage(entry.digest()) == BlobId::Of(entry.data())) {
      DB_TRY(into.Put(entry.data()));
    } else {
      ++connection_.damaged_blobs;
    }
  }
  return {};
}

Status BlobTransfer::DownloadStream(const BlobId& id, BlobStore& into,
                                    const std::stop_token& stop) {
  Bytes small;
  const Status stored = id.size <= kLargestBatched
                            ? ReadStream(id, AppendTo(small), stop)
                            : into.PutStream(id.digest, [&](const ByteSink& sink) {
                                return ReadStream(id, sink, stop);
                              });
  if (!stored.ok()) return stored.error().code == Passed().code ? Status() : stored;
  if (id.size <= kLargestBatched) DB_TRY(into.Put(small));
  return {};
}

Status BlobTransfer::ReadStream(const BlobId& id, const ByteSink& sink,
                                const std::stop_token& stop) {
  Call call(connection_, stop);
  google::bytestream::ReadRequest request;
  request.set_resource_name(InInstance(ResourceName(id)));
  const auto reader = streams_->Read(call.context(), request);
  Sha256Stream hasher;
  uint64_t size = 0;
  Status written;
  google::bytestream::ReadResponse response;
  while (reader->Read(&response)) {
    if (!response.data().empty()) call.MadeProgress();
    size += response.data().size();
    connection_.downloaded_bytes += response.data().size();
    hasher.Update(response.data());
    if (size <= id.size && written.ok()) written = sink(response.data());
    if (size > id.size || !written.ok()) call.context()->TryCancel();
  }
  const grpc::Status status = reader->Finish();
  DB_TRY(written);
  if (status.error_code() == grpc::NOT_FOUND || status.error_code() == grpc::DATA_LOSS) {
    return Passed();
  }
  if (size <= id.size) DB_TRY(call.Check(status));
  if (BlobId{hasher.Finish(), size} == id) return {};
  ++connection_.damaged_blobs;
  return Passed();
}

}  // namespace databuild
