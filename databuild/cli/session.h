// What a command opens before it starts.
#pragma once
#include <memory>

#include "databuild/cli/options.h"
#include "databuild/driver/engine.h"
#include "databuild/workspace/binding.h"
#include "databuild/workspace/workflow/with_engine.h"
#include "manifests/manifest_reader.h"

namespace databuild {

/// A project and the configurations that the flags chose.
struct Session {
  static Result<Session> Open(const Options& options);

  /// An error when the flags chose several.
  Result<Configuration> OnlyConfiguration() const;
  /// The flags' farm, else the project's, else the one that results were last pulled from.
  Result<RemoteSettings> Remote() const;
  /// Waits for other builds. From here on, Ctrl-C stops the command at a safe point.
  /// Only a build that stays on this machine may take a server's word for what has changed.
  Result<Engine*> Lock(BuildObserver& observer, bool takes_hints = false);

  /// These take no lock, since manifests appear whole and blobs never change.
  Result<BranchlessStore*> Store();
  /// A configuration's name, a digest, a manifest file, or a folder that `export` wrote.
  Result<ManifestReader> NamedManifest(const std::string& word);
  /// `word` is a PATH from the command line, or a GUID.
  Result<ManifestEntry> FindEntry(const ManifestReader& manifest, const std::string& word) const;

  /// Prints them, and writes the reports for CI that were asked for.
  Status Report(const std::vector<Diagnostic>& diagnostics) const;

  const Project& project() const { return open->project(); }

  const Options& options;
  std::unique_ptr<OpenProject> open;
  std::vector<Configuration> configurations;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<BranchlessStore> store;
};

/// Nullopt for a project that is no workspace.
Result<std::optional<Binding>> BindingOf(const Options& options, const Project& project);
Result<EngineOptions> EngineOptionsOf(const Options& options, const Project& project);
/// Ends the session's build, and cleans a cache that has passed its limit. A failure only warns.
void LimitCache(Session& session);
/// `options` must outlive it.
WithEngine EngineOf(const Options& options);

/// For a flag or command that needs a farm when none is named.
Diagnostic NoFarm(std::string_view what);

}  // namespace databuild
