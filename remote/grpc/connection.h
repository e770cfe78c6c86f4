#pragma once
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "remote/endpoint.h"

namespace databuild {

class Call;

/// A channel, and a thread that ends its calls when they stall and on Ctrl-C. gRPC's own deadlines
/// would also end a large transfer that is going well.
class Connection {
 public:
  explicit Connection(const EndpointOptions& options);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  const EndpointOptions& options() const { return options_; }
  /// Differs between processes.
  const std::string& invocation() const { return invocation_; }

  std::atomic<uint64_t> round_trips = 0;
  std::atomic<uint64_t> uploaded_bytes = 0;
  std::atomic<uint64_t> downloaded_bytes = 0;
  std::atomic<uint64_t> damaged_blobs = 0;

 private:
  friend class Call;
  void Watch(const std::stop_token& stop);

  const EndpointOptions options_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::string invocation_;
  std::string request_metadata_;
  std::mutex mutex_;
  std::set<Call*> calls_;  // Guarded by mutex_.
  std::jthread watchdog_;
};

/// One round trip.
class Call {
 public:
  /// It may stall for the connection's timeout, unless `patience` says otherwise.
  Call(Connection& connection, const std::stop_token& stop,
       std::optional<std::chrono::seconds> patience = std::nullopt);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  grpc::ClientContext* context() { return &context_; }
  void MadeProgress();
  /// Its end, in the terms of Endpoint.
  Status Check(const grpc::Status& status) const;

 private:
  friend class Connection;
  using Clock = std::chrono::steady_clock;

  Connection& connection_;
  const std::stop_token stop_;
  const std::chrono::seconds patience_;
  std::atomic<Clock::time_point> stalls_at_;
  std::atomic<bool> stalled_ = false;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace databuild
