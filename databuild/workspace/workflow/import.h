#pragma once
#include "databuild/project/open_project.h"
#include "databuild/workspace/binding.h"

namespace databuild {

struct Imported {
  repository::CommitInfo commit;
  std::vector<Diagnostic> warnings;
};

/// Makes the project the first commit of a repository, as it is, and its folder a workspace.
Result<Imported> ImportProject(const OpenProject& open, Binding binding,
                               const std::string& message);

}  // namespace databuild
