#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "core/text_file.h"
#include "remote/endpoint.h"

namespace databuild {
namespace {

constexpr std::string_view kModule = "libdatabuild_grpc.so";

// Beside the program in a build folder, and among the libraries once installed.
std::string ModulePath() {
  const std::string beside = JoinPath(OwnFolder(), kModule);
  if (IsFile(beside)) return beside;
  return AbsolutePath(JoinPath(DATABUILD_MODULE_FOLDER, kModule), OwnFolder());
}

Result<std::string> ReadToken(const RemoteSettings& settings) {
  std::string text = EnvironmentVariable("DATABUILD_TOKEN");
  if (!settings.token_file.empty()) {
    DB_ASSIGN(const Bytes bytes, ReadFile(settings.token_file));
    const Result<std::string> read = NormalizeText(bytes);
    if (!read.ok()) return read.error().In(settings.token_file);
    text = *read;
  }
  const std::string token(Trim(text));
  if (std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) return token;
  return Error("bad-token", "the token holds spaces, or characters that are not ASCII",
               "give the token alone, without its role")
      .In(settings.token_file);
}

}  // namespace

Result<std::unique_ptr<Endpoint>> Connect(const Address& address, const RemoteSettings& settings) {
  EndpointOptions options{.address = address,
                          .timeout = std::chrono::seconds(settings.timeout_seconds),
                          .interrupted = Interrupted};
  DB_ASSIGN(options.token, ReadToken(settings));
  if (!options.token.empty() && !address.tls && !address.server.IsLoopback() &&
      !settings.insecure) {
    return Error("farm-denied", "the token would cross the network unencrypted",
                 "use grpcs://, or pass --remote-insecure");
  }
  if (address.tls && !settings.ca_file.empty()) {
    DB_ASSIGN(options.authorities, ReadFile(settings.ca_file));
  }
  const Result<void*> make = LoadFunction(ModulePath(), "DataBuildMakeEndpoint");
  if (!make.ok()) {
    return Error("farm-unavailable", make.error().cause, "install DataBuild whole, with gRPC");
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
