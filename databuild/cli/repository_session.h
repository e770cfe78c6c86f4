// What the commands that use an asset repository open, and how they print.
#pragma once
#include "core/json.h"
#include "databuild/cli/subcommand.h"
#include "databuild/workspace/workspace.h"

namespace databuild {

/// `access`, with what the --repo flags change.
Result<repository::Access> WithFlags(const Options& options, repository::Access access);

/// That of the workspace at or above -C, with the flags.
Result<Binding> FindBinding(const Options& options);

/// The workspace at or above -C, locked. Ctrl-C then stops the command at a safe point.
Result<std::unique_ptr<Workspace>> OpenWorkingCopy(const Options& options);

struct RepositorySession {
  /// That of --store, else of --repo, else the workspace's.
  static Result<RepositorySession> Open(const Options& options, bool create_store = false);

  std::unique_ptr<repository::Repository> repository;
  /// That of --branch, else the workspace's, else the main one.
  std::string branch;
};

repository::StoreLocation StoreOf(const Options& options);
/// --store and --database, as an alternative to a server.
std::vector<Subcommand::Flag> WithStoreFlags(std::vector<Subcommand::Flag> flags);

/// Prints one or the other, as --json says, and succeeds.
Result<int> Answer(const Options& options, const Json& json, const std::string& text);

}  // namespace databuild
