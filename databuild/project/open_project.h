#pragma once
#include <memory>
#include <optional>

#include "databuild/project/classifier.h"
#include "databuild/project/load_builders.h"
#include "databuild/project/project.h"
#include "formats/id_file.h"

namespace databuild {

/// All that the project's own files say, checked. It cannot move, as its members point at each
/// other.
class OpenProject {
 public:
  /// `state_folder` is absolute, or empty for the default.
  static Result<std::unique_ptr<OpenProject>> Load(const std::string& folder,
                                                   std::string state_folder = "");
  OpenProject(const OpenProject&) = delete;
  OpenProject& operator=(const OpenProject&) = delete;

  void LimitMemory(uint64_t bytes) { project_.memory_budget = bytes; }

  const Project& project() const { return project_; }
  const BuilderRegistry& builders() const { return types_.builders; }
  const schema::Schema& schema() const { return *types_.schema; }
  const KnownDigests& tool_digests() const { return types_.tool_digests; }
  const Classifier& classifier() const { return *classifier_; }

 private:
  OpenProject() = default;

  Project project_;
  ProjectTypes types_;
  std::optional<Classifier> classifier_;
};

}  // namespace databuild
