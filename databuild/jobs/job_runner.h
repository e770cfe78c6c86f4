#pragma once
#include <memory>
#include <mutex>
#include <vector>

#include "builders/registry.h"
#include "core/platform/child_process.h"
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

  Result<ScanOutput> Scan(const Builder& builder, const ScanInput& input);
  Result<SplitOutput> Split(const Builder& builder, const Job& job);
  Result<CompileOutput> Compile(const Builder& builder, const Job& job);

 private:
  template <typename Step, typename Input>
  Result<typename Step::Output> Run(const Builder& builder, const Input& input);
  Result<Bytes> Exchange(ByteView request);

  const Project& project_;
  const BuilderRegistry& builders_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ChildProcess>> idle_;  // Guarded by mutex_.
};

/// The child's side of a JobRunner. Returns when the parent goes away.
void HostBuilders(const std::string& project_root, const std::string& state_folder);

}  // namespace databuild
