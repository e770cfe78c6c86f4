#include "core/platform/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/platform/file.h"

namespace databuild {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

ProcessExit ExitOf(int status) {
  if (!WIFSIGNALED(status))
    return {WEXITSTATUS(status), fmt::format("exited with status {}", WEXITSTATUS(status))};
  const char* name = sigabbrev_np(WTERMSIG(status));
  return {std::nullopt, fmt::format("crashed (SIG{})", name != nullptr ? name : "RT")};
}

}  // namespace

struct Process::State {
  pid_t id;
};

Process::Process(std::unique_ptr<State> state) : state_(std::move(state)) {}

Process::~Process() { Stop({}); }

Result<std::unique_ptr<Process>> Process::Start(const Launch& launch) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // The highest first, as one that is handed on may itself have a low number.
  for (auto number = static_cast<int>(launch.streams.size()); number-- > 0;) {
    const int given = launch.streams[number] != nullptr ? launch.streams[number]->get() : -1;
    if (given < 0) posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    if (given >= 0) posix_spawn_file_actions_adddup2(&actions, given, number);
  }
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           launch.keeps_terminal ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID);
  pid_t id = 0;
  const int failure = posix_spawn(
      &id, launch.program.c_str(), &actions, &attributes, Pointers(launch.arguments).data(),
      launch.environment ? Pointers(*launch.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) return IoError("start", launch.program);
  return std::unique_ptr<Process>(new Process(std::make_unique<State>(State{id})));
}

// Leaves the child unreaped, so that its id still names its process group.
bool Process::HasExited() const {
  siginfo_t info{};
  return state_ == nullptr ||
         waitid(P_PID, static_cast<id_t>(state_->id), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

ProcessExit Process::Stop(std::chrono::milliseconds grace) {
  if (state_ == nullptr) return exit_;
  // So that a program can stop those that it started in other process groups.
  if (grace.count() > 0 && !HasExited()) kill(-state_->id, SIGTERM);
  for (int waited = 0; waited < grace.count() && !HasExited(); ++waited) usleep(1000);
  kill(-state_->id, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(state_->id, &status, 0));
  state_.reset();
  return exit_ = ExitOf(status);
}

}  // namespace databuild
