#include "proto/transport.h"

#include <fmt/core.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>

#include "core/platform/authorities.h"
#include "core/platform/system.h"

namespace databuild {

std::shared_ptr<grpc::Channel> MakeChannel(const Address& address, const ClientTls& tls,
                                           grpc::ChannelArguments arguments) {
  // Its failures reach the user as diagnostics.
  gpr_set_log_function([](gpr_log_func_args*) {});
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  // Or a new channel would inherit an old one's wait before reconnecting.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (address.server.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto credentials =
      address.tls
          ? grpc::SslCredentials({tls.authorities.empty() ? SystemAuthorities() : tls.authorities,
                                  tls.own.key, tls.own.chain})
          : grpc::InsecureChannelCredentials();
  // With the scheme, so that a host called `unix` is a host.
  return grpc::CreateCustomChannel("dns:///" + address.server.ToString(), credentials, arguments);
}

std::string CallerOf(const grpc::ServerContext& call) {
  const std::string peer = call.peer();
  return peer.substr(0, peer.rfind(':'));
}

Result<std::unique_ptr<grpc::Server>> Listen(grpc::ServerBuilder& builder, HostPort& address,
                                             const std::string& certificate_file,
                                             const std::string& key_file) {
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::InsecureServerCredentials();
  if (!key_file.empty()) {
    grpc::SslServerCredentialsOptions tls;
    DB_ASSIGN(const KeyPair own, ReadKeyPair(certificate_file, key_file));
    tls.pem_key_cert_pairs.push_back({own.key, own.chain});
    credentials = grpc::SslServerCredentials(tls);
  }
  grpc::EnableDefaultHealthCheckService(true);
  int port = 0;
  builder.AddListeningPort(address.ToString(), credentials, &port);
  // Or a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Finds a client that has vanished, whose work is then stopped.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  // On a slow link the ping waits behind a download.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
  // Clients may ping as often as they like. Any least interval would be broken by a lossy link,
  // which brings pings in bunches.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr || port == 0) {
    return Error(codes::kCannotListen, fmt::format("cannot listen on {}", address.ToString()),
                 "check that the address is this machine's, and that the port is free");
  }
  address.port = static_cast<uint16_t>(port);
  DB_TRY(WriteOutput(
      fmt::format("Listening on {}\n", Address{address, !key_file.empty()}.ToString())));
  return server;
}

}  // namespace databuild
