#include <fmt/core.h>

#include <semaphore>
#include <thread>

#include "core/platform/system.h"
#include "core/text.h"
#include "core/token.h"
#include "proto/repository.grpc.pb.h"
#include "proto/transport.h"
#include "repository/module/messages.h"
#include "repository/module/parts.h"
#include "repository/server/service.h"

namespace databuild::repository {
namespace {

using namespace std::chrono_literals;

// Each may hold a database connection. Others wait their turn.
constexpr int kMostCallsAtOnce = 24;
// Finishes a flow that a killed server left.
constexpr int kPollsPerFlow = 20;

grpc::Status Refuse(const Diagnostic& error) {
  v1::Refusal refusal;
  refusal.set_path(error.path);
  refusal.set_code(error.code);
  refusal.set_cause(error.cause.substr(0, 2048));
  refusal.set_fix(error.fix.substr(0, 1024));
  const grpc::StatusCode code =
      error.code == kUnavailable || error.code == kTooManyRequests ? grpc::UNAVAILABLE
      : error.code == codes::kRepositoryDenied                     ? grpc::PERMISSION_DENIED
                                                                   : grpc::FAILED_PRECONDITION;
  return {code, error.code, refusal.SerializeAsString()};
}

std::string Header(const grpc::ServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return "";
  return {found->second.data(), found->second.size()};
}

class GrpcService final : public v1::Repository::Service {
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
        service_,
        {std::string(BearerToken(Header(context, "authorization"))), Header(context, kUserHeader)});
    turns_.acquire();
    const Result<Reply> reply = (*calls.*call)(request);
    turns_.release();
    if (!reply.ok()) return Refuse(reply.error());
    ToMessage(*reply, sent);
    return grpc::Status::OK;
  }

  const std::shared_ptr<repository::Service> service_;
  RateLimit rate_;
  std::counting_semaphore<> turns_{kMostCallsAtOnce};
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
  CountStopRequests();
  GrpcService calls(service, options.rate_limit);
  grpc::ServerBuilder builder;
  builder.RegisterService(&calls).SetMaxReceiveMessageSize(kLargestMessage);
  DB_ASSIGN(const auto server,
            Listen(builder, options.listen, options.tls_certificate, options.tls_key));
  for (int poll = 0; StopRequests() == 0; ++poll) {
    if (poll % kPollsPerFlow == 0) service->Flow();
    std::this_thread::sleep_for(100ms);
  }
  server->Shutdown(std::chrono::system_clock::now() + 30s);
  return {};
}

}  // namespace databuild::repository
