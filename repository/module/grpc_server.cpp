#include <fmt/core.h>
#include <grpcpp/alarm.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/platform/system.h"
#include "core/text.h"
#include "core/token.h"
#include "proto/repository.grpc.pb.h"
#include "proto/transport.h"
#include "repository/module/messages.h"
#include "repository/module/parts.h"
#include "repository/module/refusal.h"
#include "repository/module/watching.h"
#include "repository/server/every.h"
#include "repository/server/service.h"

namespace databuild::repository {
namespace {

using namespace std::chrono_literals;

// Each may hold a database connection. Others wait their turn.
constexpr int kMostCallsAtOnce = 24;
// Finishes a flow that a killed server left.
constexpr auto kBetweenFlows = 2s;
constexpr auto kBetweenProbes = 1s;
constexpr auto kBetweenBeats = 1s;

// One stream of the Pulse call. It needs no thread, so it beats however busy the server is.
class Beats final : public grpc::ServerWriteReactor<v1::PulseReply> {
 public:
  explicit Beats(const Service& service) : service_(service) { Beat(); }

  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    const std::lock_guard lock(mutex_);
    alarm_ = std::make_unique<grpc::Alarm>();
    alarm_->Set(std::chrono::system_clock::now() + kBetweenBeats, [this](bool) { Beat(); });
  }
  void OnDone() override {
    // The last alarm has been set, too.
    mutex_.lock();
    mutex_.unlock();
    delete this;
  }

 private:
  void Beat() {
    const Status health = service_.CheckHealth();
    health.ok() ? StartWrite(&beat_) : Finish(Refuse(health.error()));
  }

  const Service& service_;
  const v1::PulseReply beat_;
  std::mutex mutex_;
  std::unique_ptr<grpc::Alarm> alarm_;  // Guarded by mutex_.
};

std::string Header(const grpc::ServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

class GrpcService final : public v1::Repository::WithCallbackMethod_Pulse<v1::Repository::Service> {
 public:
  GrpcService(std::shared_ptr<repository::Service> service, size_t rate_limit)
      : service_(std::move(service)), rate_(rate_limit) {}

#define DATABUILD_DEFINE_CALL(name, role, writes)                                    \
  grpc::Status name(grpc::ServerContext* context, const v1::name##Request* received, \
                    v1::name##Reply* sent) override {                                \
    return Call(&Repository::name, *context, *received, *sent);                      \
  }
  DATABUILD_REPOSITORY_CALLS(DATABUILD_DEFINE_CALL)
#undef DATABUILD_DEFINE_CALL

  grpc::ServerWriteReactor<v1::PulseReply>* Pulse(grpc::CallbackServerContext*,
                                                  const v1::PulseRequest*) override {
    return new Beats(*service_);
  }

 private:
  template <typename Request, typename Reply>
  grpc::Status Call(Result<Reply> (Repository::*call)(const Request&),
                    const grpc::ServerContext& context, const MessageField::Message& received,
                    MessageField::Message& sent) {
    if (const Status counted = rate_.Admit(CallerOf(context)); !counted.ok())
      return Refuse(counted.error());
    Request request;
    FromMessage(received, request);
    const std::unique_ptr<Repository> calls = CallsOf(
        service_, {std::string(BearerToken(Header(context, "authorization"))),
                   Header(context, kUserHeader), false, [&] { return context.IsCancelled(); }});
    // Before its turn, as the calls that have theirs may be stuck.
    if (const Status health = service_->CheckHealth(); !health.ok()) return Refuse(health.error());
    TakeTurn();
    const Result<Reply> reply = (*calls.*call)(request);
    EndTurn();
    if (!reply.ok()) return Refuse(reply.error());
    ToMessage(*reply, sent);
    return grpc::Status::OK;
  }

  // GCC 12's std::counting_semaphore can leave a call asleep while a turn is free.
  void TakeTurn() {
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, [&] { return calls_ < kMostCallsAtOnce; });
    ++calls_;
  }
  void EndTurn() {
    const std::lock_guard lock(mutex_);
    --calls_;
    turn_ended_.notify_one();
  }

  const std::shared_ptr<repository::Service> service_;
  RateLimit rate_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  int calls_ = 0;  // Guarded by mutex_.
};

Status CheckExposure(Service& service, const ServeOptions& options) {
  if (options.listen.IsLoopback() || options.insecure) return {};
  return service.Transact(false, [&](Transaction& transaction) -> Status {
    if (!options.tls_key.empty() && transaction.sql.Int("SELECT 1 FROM users LIMIT 1") != 0)
      return {};
    return Error(codes::kInsecure,
                 fmt::format("{} is beyond loopback, where anyone could read or change unreleased "
                             "content",
                             options.listen.ToString()),
                 "run `databuild repo user add NAME --role admin --store DIR`, and give --tls-cert "
                 "and --tls-key; or pass --insecure");
  });
}

}  // namespace

Status ServeGrpc(const ServeOptions& options) {
  DB_ASSIGN(const std::shared_ptr<Service> service, Service::Open(options.store, true));
  DB_TRY(CheckExposure(*service, options));
  service->Probe();
  DB_ASSIGN(const auto monitor, Monitor::Create(options.monitor, ExplainRefusal));
  AddMetrics(*service, monitor->metrics());
  CountStopRequests();
  GrpcService calls(service, options.rate_limit);
  grpc::ServerBuilder builder;
  builder.RegisterService(&calls).SetMaxReceiveMessageSize(kLargestMessage);
  DB_TRY(monitor->Watch(builder));
  HostPort address = options.listen;
  DB_ASSIGN(const auto server, Listen(builder, address, options.tls_certificate, options.tls_key));
  monitor->LogStart("repository", {address, !options.tls_key.empty()});
  // Either may wait long, which must not keep this thread from saying so.
  const std::jthread prober = Every(kBetweenProbes, [&] { service->Probe(); });
  const std::jthread flow = Every(kBetweenFlows, [&] {
    if (service->CheckHealth().ok()) service->Flow();
  });
  ShowHealthUntilStopped(*service, *server->GetHealthCheckService());
  Log(LogLevel::kInfo, "stopping");
  server->Shutdown(std::chrono::system_clock::now() + 30s);
  return {};
}

}  // namespace databuild::repository
