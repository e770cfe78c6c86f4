#include "databuild/project/git.h"

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"

namespace databuild {

std::optional<std::string> CheckoutAround(std::string folder) {
  while (!StatusOf(JoinPath(folder, ".git"))) {
    if (IsTopFolder(folder)) return std::nullopt;
    folder = std::string(FolderOf(folder));
  }
  return folder;
}

Result<UserCommand> GitCommand(const std::string& folder, const std::vector<std::string>& words) {
  const std::optional<std::string> git = FindProgram("git");
  if (!git) return Error(codes::kGitFailed, "git is not installed", "install git");
  UserCommand command{.arguments = {*git},
                      .folder = folder,
                      .variables = {{"GIT_TERMINAL_PROMPT", "0"}, {"GCM_INTERACTIVE", "never"}}};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  // A hook has these for its own folder and repository, which need not be ours.
  if (CheckoutAround(folder)) {
    for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"})
      command.variables[name] = std::nullopt;
  }
  return command;
}

Diagnostic GitFailure(const UserProgramExit& exit) {
  return Error(codes::kGitFailed, "git failed: " + exit.Complaint(), "correct what git reports");
}

Result<Bytes> AskGit(const std::string& folder, const std::vector<std::string>& words) {
  DB_ASSIGN(const UserCommand command, GitCommand(folder, words));
  DB_ASSIGN(UserProgramExit exit, UserProgram::Run(command));
  if (!exit.succeeded()) return GitFailure(exit);
  if (exit.output.ends_with('\n')) exit.output.pop_back();
  return std::move(exit.output);
}

}  // namespace databuild
