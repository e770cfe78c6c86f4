#pragma once
#include <set>

#include "databuild/driver/engine.h"
#include "databuild/workspace/binding.h"

namespace databuild::serve {

/// The project as it last loaded without error.
struct LiveProject {
  std::unique_ptr<OpenProject> open;
  Configuration configuration;
  EngineOptions options;
  /// For a workspace.
  std::optional<Binding> binding;
  /// Absolute: what it was loaded from, and their stamp before that.
  std::set<std::string> files;
  Bytes stamp;

  const Project& project() const { return open->project(); }
  std::string CacheFolder() const { return CacheFolderOf(project(), options); }
  /// Of the last whole build.
  std::string ManifestFile() const { return project().state().Manifests().Of(configuration.name); }
  /// Differs from `stamp` when the project must be loaded again.
  Bytes StampNow() const;
};

}  // namespace databuild::serve
