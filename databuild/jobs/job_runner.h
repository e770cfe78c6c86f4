#pragma once
#include <memory>
#include <mutex>
#include <vector>

#include "builders/registry.h"
#include "core/platform/child_process.h"
#include "databuild/jobs/stream_files.h"
#include "databuild/project/project.h"

namespace databuild {

/// The first argument with which the program starts itself as a child. The project's folder
/// and its state's follow.
inline constexpr std::string_view kBuilderHostFlag = "--builder-host";

/// Runs builders: isolated ones in a pool of child processes, where a crash or a hang is an error
/// like any other, and the rest in this one. Any thread may call any method.
class JobRunner {
 public:
  JobRunner(const Project& project, const BuilderRegistry& builders)
      : project_(project), builders_(builders) {}

  /// These take their input, so that it is freed as soon as a child has it.
  Result<ScanOutput> Scan(const Builder& builder, ScanInput input);
  Result<SplitOutput> Split(const Builder& builder, Job job);
  /// `stream` is for a builder that streams.
  Result<CompileOutput> Compile(const Builder& builder, Job job,
                                const std::optional<StreamPaths>& stream = {});

 private:
  template <typename Step>
  Result<typename Step::Output> Run(const Builder& builder, typename Step::Input input,
                                    const std::optional<StreamPaths>& stream = {});
  Result<ChildMessage> Exchange(ChildMessage request);

  const Project& project_;
  const BuilderRegistry& builders_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ChildProcess>> idle_;  // Guarded by mutex_.
};

/// The child's side of a JobRunner. Returns when the parent goes away.
void HostBuilders(const std::string& project_root, const std::string& state_folder);

}  // namespace databuild
