#include "worker/server.h"

#include <fmt/core.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <thread>

#include "builders/catalog/catalog.h"
#include "core/platform/system.h"
#include "remote/address.h"
#include "worker/run_batch.h"
#include "worker/services.h"

namespace databuild {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxMessage = 16 << 20;
constexpr auto kPoll = 20ms;
// After the last job, its client has yet to ask for the outputs, and then to receive them.
constexpr auto kLinger = 1s;
constexpr auto kTransferGrace = 30s;

Status CheckExposure(const HostPort& address, const WorkerOptions& options) {
  const bool guarded = !options.tls_key.empty() && !options.tokens_file.empty();
  if (address.IsLoopback() || guarded || options.insecure) return {};
  return Error("insecure",
               fmt::format("{} is beyond loopback, where anyone could read unreleased content or "
                           "poison the cache",
                           address.ToString()),
               "give --tls-cert, --tls-key and --tokens, or pass --insecure");
}

Result<std::shared_ptr<grpc::ServerCredentials>> Credentials(const WorkerOptions& options) {
  if (options.tls_key.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  auto& pair = tls.pem_key_cert_pairs.emplace_back();
  DB_ASSIGN(pair.private_key, ReadFile(options.tls_key));
  DB_ASSIGN(pair.cert_chain, ReadFile(options.tls_certificate));
  return grpc::SslServerCredentials(tls);
}

// Each job loads them again. This finds a mistake while the operator is looking.
Status CheckTools(const WorkerOptions& options) {
  if (options.tools_file.empty()) return {};
  DB_ASSIGN(BuilderRegistry builders, BuiltInBuilders());
  return AddTools(options.tools_file, builders);
}

void Drain(grpc::Server& server, Slots& slots) {
  server.GetHealthCheckService()->Shutdown();
  slots.Drain();
  WriteError(fmt::format("Draining; jobs still running: {}\n", slots.load().running));
  const auto is_busy = [](const Slots::Load& load) {
    return load.running > 0 ||
           (load.finished > 0 && std::chrono::steady_clock::now() < load.last_finish + kLinger);
  };
  while (StopRequests() == 1 && is_busy(slots.load())) std::this_thread::sleep_for(kPoll);
  server.Shutdown(std::chrono::system_clock::now() + (StopRequests() == 1 ? kTransferGrace : 0s));
}

}  // namespace

Status Serve(const WorkerOptions& options) {
  DB_ASSIGN(HostPort address, HostPort::Parse(options.listen));
  DB_TRY(CheckExposure(address, options));
  DB_TRY(CheckTools(options));
  DB_ASSIGN(const auto credentials, Credentials(options));
  DB_ASSIGN(Tokens tokens, Tokens::Load(options.tokens_file));
  DB_ASSIGN(
      const auto store,
      DiskStore::Open(options.store, {options.store_size, std::chrono::days(options.keep_days)}));
  WorkerState state{options, std::move(tokens), *store};

  CountStopRequests();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address.ToString(), credentials, &port);
  // Or a second worker would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Finds a client that has vanished, whose jobs are then stopped.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.SetMaxReceiveMessageSize(kMaxMessage);
  std::vector<std::unique_ptr<grpc::Service>> services;
  for (const auto make : {MakeCapabilitiesService, MakeStatusService, MakeStorageService,
                          MakeByteStreamService, MakeActionCacheService, MakeExecutionService}) {
    builder.RegisterService(services.emplace_back(make(state)).get());
  }
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr || port == 0) {
    return Error("cannot-listen", fmt::format("cannot listen on {}", address.ToString()),
                 options.tls_key.empty()
                     ? "check that the address is this machine's, and that the port is free"
                     : "check that the port is free, and that the key is the certificate's");
  }
  address.port = static_cast<uint16_t>(port);
  DB_TRY(WriteOutput(
      fmt::format("Listening on {}\n", Address{address, !options.tls_key.empty()}.ToString())));

  while (StopRequests() == 0) {
    std::this_thread::sleep_for(kPoll * 5);
    store->Trim();
  }
  Drain(*server, state.slots);
  return {};
}

}  // namespace databuild
