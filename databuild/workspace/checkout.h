// What the engine is told of version control.
#pragma once
#include "databuild/driver/engine.h"
#include "databuild/workspace/repository_provider.h"

namespace databuild {

/// That of the repository, or of git.
std::string BranchNameOf(const Project& project);

/// The repository's files when there is a binding, and otherwise the assets folder's. An
/// interrupted `mv` is finished first.
SourcesOpener SourcesOf(std::optional<Binding> binding);
/// The same, with no lock held, and so with an interrupted `mv` left as it is.
Sources SourcesAsTheyLie(const Project& project, const std::optional<Binding>& binding,
                         const ChangeHints& hints);
/// Null when the engine's sources are a plain folder.
RepositoryProvider* RepositoryOf(const Engine& engine);

}  // namespace databuild
