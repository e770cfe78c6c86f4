#pragma once
#include <map>
#include <mutex>

#include "builders/command/command_spec.h"
#include "builders/command/tool.h"
#include "core/platform/running_program.h"

namespace databuild {

using Placeholders = std::map<std::string, std::string>;

/// Runs one command line of a tool, `run` or `scan`. A persistent one is started once for each job
/// that runs at the same time, and kept. Any thread may call Run.
class ToolRunner {
 public:
  /// All three must outlive the runner.
  ToolRunner(const CommandSpec& spec, const Tool& tool, const std::vector<std::string>& command)
      : spec_(spec), tool_(tool), command_(command) {}

  /// In `folder`, which lies below `root` with all the job's files. Reading any other file that no
  /// key covers is an error, as it would leave old results when it changes.
  Result<ProgramExit> Run(const Placeholders& values, const std::string& root,
                          const std::string& folder);

 private:
  struct Kept {
    TemporaryFolder home;
    std::unique_ptr<RunningProgram> program;
  };

  Result<std::unique_ptr<RunningProgram>> Start(const std::vector<std::string>& words,
                                                const std::string& folder) const;
  Result<std::unique_ptr<Kept>> TakeKept(const std::vector<std::string>& words);
  Status CheckReads(RunningProgram& program, const std::vector<std::string>& own_folders) const;

  const CommandSpec& spec_;
  const Tool& tool_;
  const std::vector<std::string>& command_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Kept>> idle_;  // Guarded by mutex_.
};

}  // namespace databuild
