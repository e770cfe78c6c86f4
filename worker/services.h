// The gRPC services, and what they share.
#pragma once
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <memory>

#include "worker/disk_store.h"
#include "worker/options.h"
#include "worker/slots.h"
#include "worker/tokens.h"

namespace databuild {

/// The most that is read into memory for one of the protocol's own messages.
inline constexpr uint64_t kMaxStoredMessage = uint64_t{64} << 20;

struct WorkerState {
  Role RoleOf(const grpc::ServerContext& call) const;
  /// Counts the request, too.
  grpc::Status Admit(const grpc::ServerContext& call, Role needed);
  void CountRead(bool hit) { ++(hit ? hits : misses); }

  const WorkerOptions& options;
  const Tokens tokens;
  DiskStore& store;
  Slots slots{options.slots, options.memory};
  RateLimit rate{options.rate_limit};
  std::atomic<uint64_t> requests = 0;
  std::atomic<uint64_t> hits = 0;
  std::atomic<uint64_t> misses = 0;
  std::atomic<uint64_t> blobs_received = 0;
};

/// Of the store's errors.
grpc::Status ToGrpc(const Diagnostic& error);
grpc::Status BadDigest();

std::unique_ptr<grpc::Service> MakeCapabilitiesService(WorkerState& state);
std::unique_ptr<grpc::Service> MakeStatusService(WorkerState& state);
std::unique_ptr<grpc::Service> MakeStorageService(WorkerState& state);
std::unique_ptr<grpc::Service> MakeByteStreamService(WorkerState& state);
std::unique_ptr<grpc::Service> MakeActionCacheService(WorkerState& state);
std::unique_ptr<grpc::Service> MakeExecutionService(WorkerState& state);

}  // namespace databuild

/// Returns a grpc::Status that is not OK from the enclosing function.
#define DB_GRPC_TRY(...)                                               \
  do {                                                                 \
    if (grpc::Status tried = (__VA_ARGS__); !tried.ok()) return tried; \
  } while (false)
