#include "databuild/workspace/checkout.h"

#include "databuild/move/move_journal.h"
#include "databuild/source/folder_pull.h"
#include "databuild/workspace/git_branch.h"

namespace databuild {

std::string BranchNameOf(const Project& project) {
  const Result<Binding> binding = Binding::Find(project.root);
  return binding.ok() ? binding->branch : CurrentBranch(project.root);
}

Sources SourcesAsTheyLie(const Project& project, const std::optional<Binding>& binding,
                         const ChangeHints& hints) {
  if (!binding) return {std::make_unique<FolderProvider>(project, hints), BranchNameOf(project)};
  return {std::make_unique<RepositoryProvider>(project, *binding, hints), BranchNameOf(project)};
}

SourcesOpener SourcesOf(std::optional<Binding> binding) {
  return [binding = std::move(binding)](const Project& project, const ChangeHints& hints,
                                        std::vector<Diagnostic>& warnings) -> Result<Sources> {
    DB_TRY(FinishInterruptedMove(project, warnings));
    return SourcesAsTheyLie(project, binding, hints);
  };
}

RepositoryProvider* RepositoryOf(const Engine& engine) {
  return dynamic_cast<RepositoryProvider*>(engine.sources.provider.get());
}

}  // namespace databuild
