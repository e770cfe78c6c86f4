#pragma once
#include <memory>
#include <span>

#include "proto/bytestream.grpc.pb.h"
#include "proto/remote_execution.grpc.pb.h"
#include "remote/grpc/connection.h"
#include "remote/grpc/messages.h"

namespace databuild {

/// The content-addressed store of one server: small blobs in batches, and large ones as streams.
/// See Endpoint for the contracts.
class BlobTransfer {
 public:
  explicit BlobTransfer(Connection& connection);

  /// 0 for no limit of the server's own.
  void LimitBatches(int64_t bytes);

  Result<std::vector<BlobId>> FindMissing(const std::vector<BlobId>& ids,
                                          const std::stop_token& stop);
  Status Upload(const std::vector<OutgoingBlob>& blobs, const std::stop_token& stop);
  Status Download(const std::vector<BlobId>& ids, BlobStore& into, const std::stop_token& stop);

 private:
  template <typename Item, typename Batch, typename Stream>
  Status Divide(const std::vector<Item>& items, const Batch& batch, const Stream& stream);

  Status UploadBatch(std::span<const OutgoingBlob* const> blobs, const std::stop_token& stop);
  Status UploadStream(const OutgoingBlob& blob, const std::stop_token& stop);
  Status DownloadBatch(std::span<const BlobId* const> ids, BlobStore& into,
                       const std::stop_token& stop);
  Status DownloadStream(const BlobId& id, BlobStore& into, const std::stop_token& stop);
  Status ReadStream(const BlobId& id, const ByteSink& sink, const std::stop_token& stop);
  std::string InInstance(const std::string& resource) const;

  Connection& connection_;
  const std::string& instance_;
  std::unique_ptr<reapi::ContentAddressableStorage::Stub> storage_;
  std::unique_ptr<google::bytestream::ByteStream::Stub> streams_;
  uint64_t batch_limit_ = kMaxBatchBytes;
  /// Early servers lack the call.
  std::atomic<bool> reads_batches_ = true;
};

}  // namespace databuild
