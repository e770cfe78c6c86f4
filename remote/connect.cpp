

#include <set>

#include "core/platform/file.h"
#include "core/platform/module.h"
#include "core/platform/system.h"
#include "core/token.h"
#include "remote/endpoint.h"

namespace databuild {

Result<std::unique_ptr<Endpoint>> Connect(const Address& address, const RemoteSettings& settings) {
  EndpointOptions options{.address = address,
                          .timeout = std::chrono::seconds(settings.timeout_seconds),
                          .interrupted = Interrupted};
  DB_ASSIGN(options.token, ReadToken(settings.token_file, "DATABUILD_TOKEN"));
  if (!options.token.empty() && !address.tls && !address.server.IsLoopback() &&
      !settings.insecure) {
    return Error(codes::kFarmDenied, "the token would cross the network unencrypted",
                 "use grpcs://, or pass --remote-insecure");
  }
  if (address.tls && !settings.ca_file.empty()) {
    DB_ASSIGN(options.authorities, ReadFile(settings.ca_file));
  }
  const Result<void*> make = LoadModuleFunction("grpc", "DataBuildMakeEndpoint");
  if (!make.ok()) {
    return Error(codes::kFarmUnavailable, make.error().cause, "install DataBuild whole, with gRPC");
  }
  return std::unique_ptr<Endpoint>(
      reinterpret_cast<Endpoint* (*)(const EndpointOptions&)>(*make)(options));
}

Status UploadMissing(Endpoint& endpoint, std::vector<OutgoingBlob> blobs, std::stop_token stop) {
  std::vector<BlobId> ids;
  ids.reserve(blobs.size());
  for (const OutgoingBlob& blob : blobs) ids.push_back(blob.id);
  DB_ASSIGN(const std::vector<BlobId> found, endpoint.FindMissing(ids, stop));
  std::set<BlobId> missing(found.begin(), found.end());
  std::erase_if(blobs, [&](const OutgoingBlob& blob) { return missing.erase(blob.id) == 0; });
  return endpoint.Upload(blobs, std::move(stop));
}

}  // namespace databuild
