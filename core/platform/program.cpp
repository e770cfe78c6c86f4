#include "core/platform/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kOutputKept = 16384;
constexpr int kGraceMilliseconds = 500;

std::string Variable(const char* name, const char* fallback) {
  const std::string value = EnvironmentVariable(name);
  return value.empty() ? fallback : value;
}

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> Spawn(const std::vector<std::string>& arguments, const std::string& folder,
                    int output) {
  std::vector<std::string> environment = {"PATH=" + Variable("PATH", "/usr/bin:/bin"),
                                          "LC_ALL=C.UTF-8",
                                          "TZ=UTC",
                                          "SOURCE_DATE_EPOCH=0",
                                          "HOME=" + folder,
                                          "TMPDIR=" + folder};
  // So that `databuild compare` fills a wrapped tool's memory too.
  for (const std::string name : {"MALLOC_PERTURB_", "GLIBC_TUNABLES"}) {
    if (const std::string value = Variable(name.c_str(), ""); !value.empty())
      environment.push_back(fmt::format("{}={}", name, value));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t id = 0;
  const int failure = posix_spawn(&id, arguments[0].c_str(), &actions, &attributes,
                                  Pointers(arguments).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) return IoError("start", arguments[0]);
  return id;
}

// Leaves the child unreaped, so that its id still names its process group.
bool HasExited(pid_t id) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(id), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

// Asks first, so that a program can stop those that it started in other process groups.
void Terminate(pid_t id) {
  if (!HasExited(id)) kill(-id, SIGTERM);
  for (int waited = 0; waited < kGraceMilliseconds && !HasExited(id); ++waited) usleep(1000);
  kill(-id, SIGKILL);
}

// False once the pipe is closed.
bool ReadSome(int pipe, int milliseconds, Bytes& output) {
  pollfd waiting{pipe, POLLIN, 0};
  if (poll(&waiting, 1, milliseconds) <= 0) return true;
  char buffer[65536];
  const ssize_t count = read(pipe, buffer, sizeof buffer);
  if (count <= 0) return false;
  output.append(buffer, static_cast<size_t>(count));
  output.erase(0, output.size() - std::min(output.size(), kOutputKept));
  return true;
}

}  // namespace

std::string DescribeExit(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return fmt::format("crashed (SIG{})", name != nullptr ? name : "RT");
}

Result<ProgramExit> RunProgram(const std::vector<std::string>& arguments, const std::string& folder,
                               std::chrono::seconds timeout) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return IoError("start", arguments[0]);
  const Result<pid_t> id = Spawn(arguments, folder, ends[1]);
  close(ends[1]);
  ProgramExit exit;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (id.ok() && !HasExited(*id) && !Interrupted() && !exit.timed_out) {
    if (!ReadSome(ends[0], 20, exit.output)) usleep(200);
    exit.timed_out = std::chrono::steady_clock::now() >= deadline;
  }
  ReadSome(ends[0], 0, exit.output);
  close(ends[0]);
  DB_TRY(id);

  Terminate(*id);
  int status = 0;
  while (waitpid(*id, &status, 0) < 0 && errno == EINTR) {
  }
  if (Interrupted()) return InterruptedError();
  exit.succeeded = status == 0;
  exit.timed_out &= !exit.succeeded;
  exit.how = exit.timed_out ? fmt::format("took over {} s", timeout.count()) : DescribeExit(status);
  return exit;
}

std::optional<std::string> FindProgram(const std::string& name) {
  const std::string folders = Variable("PATH", "/usr/bin:/bin");
  for (const std::string_view folder : Split(folders, ':')) {
    const std::string path = AbsolutePath(JoinPath(folder, name));
    if (IsFile(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

Result<TemporaryFolder> TemporaryFolder::Create(const std::string& parent) {
  std::string path = AbsolutePath(
      JoinPath(parent.empty() ? Variable("TMPDIR", "/tmp") : parent, ".databuild-XXXXXX"));
  if (mkdtemp(path.data()) == nullptr) return IoError("make the folder", path);
  return TemporaryFolder(path);
}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
    : path_(std::exchange(other.path_, "")) {}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) static_cast<void>(RemovePath(path_));
}

Result<void*> LoadFunction(const std::string& library, const char* name) {
  // The loader's own lock is one that TSan cannot see.
  static std::mutex loading;
  const std::lock_guard lock(loading);
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function != nullptr) return function;
  const char* cause = dlerror();
  return Error(codes::kBadPlugin,
               fmt::format("cannot load the plug-in: {}", cause != nullptr ? cause : name),
               "build it against this DataBuild's SDK, with DATABUILD_PLUGIN as its entry point");
}

}  // namespace databuild
