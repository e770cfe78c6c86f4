#include "repository/connect.h"

#include "core/platform/file.h"
#include "core/platform/identity.h"
#include "core/platform/module.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "core/token.h"

namespace databuild::repository {

Result<std::vector<Address>> Access::ParseServers(std::string_view text) {
  std::vector<Address> servers;
  for (const std::string_view piece : Split(text, ',')) {
    const bool bare = piece.find("://") == std::string_view::npos;
    DB_ASSIGN(servers.emplace_back(),
              Address::Parse((bare ? "grpc://" : "") + std::string(Trim(piece))));
  }
  return servers;
}

std::string Access::Url() const {
  std::string url;
  for (const Address& server : servers) url += (url.empty() ? "" : ",") + server.ToString();
  return url;
}

Result<const Module*> Module::Load() {
  DB_ASSIGN(void* const entry, LoadModuleFunction("repo", "DataBuildRepositoryModule"));
  return reinterpret_cast<const Module* (*)()>(entry)();
}

Result<std::unique_ptr<Repository>> Connect(const Access& access) {
  ClientOptions options{.servers = access.servers, .user = UserName(), .interrupted = Interrupted};
  DB_ASSIGN(options.token, ReadToken(access.token_file, "DATABUILD_REPO_TOKEN"));
  if (options.token.empty()) {
    DB_ASSIGN(options.token, ReadToken("", "DATABUILD_TOKEN"));
  }
  for (const Address& server : access.servers) {
    if (options.token.empty() || server.tls || server.server.IsLoopback() || access.insecure)
      continue;
    return Error(codes::kRepositoryDenied, "the token would cross the network unencrypted",
                 "use grpcs://, or pass --repo-insecure");
  }
  if (!access.ca_file.empty()) {
    DB_ASSIGN(options.authorities, ReadFile(access.ca_file));
  }
  DB_ASSIGN(const Module* const module, Module::Load());
  return module->MakeClient(options);
}

}  // namespace databuild::repository
