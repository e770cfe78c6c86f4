#include "databuild/cli/repository_session.h"

#include "core/platform/system.h"
#include "databuild/cli/output.h"

namespace databuild {

Result<repository::Access> WithFlags(const Options& options, repository::Access access) {
  if (!options.repository.servers.empty()) {
    DB_ASSIGN(access.servers, repository::Access::ParseServers(options.repository.servers));
  }
  if (!options.repository.ca.empty()) access.ca_file = options.PathOnDisk(options.repository.ca);
  if (!options.repository.token_file.empty())
    access.token_file = options.PathOnDisk(options.repository.token_file);
  access.insecure |= options.repository.insecure;
  return access;
}

Result<Binding> FindBinding(const Options& options) {
  DB_ASSIGN(Binding binding, Binding::Find(options.folder));
  DB_ASSIGN(binding.access, WithFlags(options, binding.access));
  return binding;
}

Result<std::unique_ptr<Workspace>> OpenWorkingCopy(const Options& options) {
  CatchInterrupts();
  DB_ASSIGN(Binding binding, FindBinding(options));
  return Workspace::Open(std::move(binding));
}

Result<RepositorySession> RepositorySession::Open(const Options& options, bool create_store) {
  RepositorySession session{.branch = std::string(repository::kMainBranch)};
  if (options.Has("--store")) {
    DB_ASSIGN(const repository::Module* const module, repository::Module::Load());
    DB_ASSIGN(session.repository, module->OpenStore(StoreOf(options), create_store));
  } else {
    const Result<Binding> binding = Binding::Find(options.folder);
    if (!binding.ok() && options.repository.servers.empty()) {
      Diagnostic error = binding.error();
      if (error.code == codes::kNoWorkspace)
        error.fix = "run this in a workspace, or pass --repo URL";
      return error;
    }
    if (binding.ok()) session.branch = binding->branch;
    DB_ASSIGN(const repository::Access access,
              WithFlags(options, binding.ok() ? binding->access : repository::Access{}));
    DB_ASSIGN(session.repository, repository::Connect(access));
  }
  if (options.Has("--branch")) session.branch = options.Value("--branch");
  return session;
}

repository::StoreLocation StoreOf(const Options& options) {
  return {options.PathOnDisk(options.Value("--store")), options.Value("--database")};
}

std::vector<Subcommand::Flag> WithStoreFlags(std::vector<Subcommand::Flag> flags) {
  flags.push_back({"--store", "DIR", "Work on this store itself, with no server or token"});
  flags.push_back({"--database", "URL", "The store's PostgreSQL database"});
  return flags;
}

Result<int> Answer(const Options& options, const Json& json, const std::string& text) {
  DB_TRY(options.json ? PrintJson(json) : WriteOutput(text));
  return kSucceeded;
}

}  // namespace databuild
