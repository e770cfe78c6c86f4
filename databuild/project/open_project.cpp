#include "databuild/project/open_project.h"

namespace databuild {

Result<std::unique_ptr<OpenProject>> OpenProject::Load(const std::string& folder,
                                                       std::string state_folder) {
  std::unique_ptr<OpenProject> open(new OpenProject());
  DB_ASSIGN(open->project_, LoadProject(folder));
  open->project_.state_folder = std::move(state_folder);
  DB_ASSIGN(open->types_, LoadBuilders(open->project_));
  DB_ASSIGN(open->classifier_, Classifier::Make(open->project_, open->builders()));
  return open;
}

}  // namespace databuild
