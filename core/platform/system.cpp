#include "core/platform/system.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "core/path.h"
#include "core/platform/file.h"

namespace databuild {
namespace {

std::atomic<bool> interrupted;
std::atomic<int> stop_requests;
thread_local const std::function<bool()>* thread_cancelled = nullptr;

bool WriteAll(int descriptor, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace

int64_t WallClock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

uint64_t PhysicalMemory() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(getpagesize());
}

uint32_t AvailableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

std::string OwnExecutable() { return "/proc/self/exe"; }

std::string OwnFolder() {
  char path[PATH_MAX];
  const ssize_t size = readlink(OwnExecutable().c_str(), path, sizeof path);
  return std::string(FolderOf({path, static_cast<size_t>(std::max<ssize_t>(size, 0))}));
}

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool Interrupted() {
  return interrupted.load(std::memory_order_relaxed) ||
         (thread_cancelled != nullptr && (*thread_cancelled)());
}

CancelScope::CancelScope(std::function<bool()> cancelled)
    : cancelled_(std::move(cancelled)), outer_(std::exchange(thread_cancelled, &cancelled_)) {}

CancelScope::~CancelScope() { thread_cancelled = outer_; }

void CountStopRequests() {
  struct sigaction action {};
  action.sa_handler = [](int) { ++stop_requests; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

int StopRequests() { return stop_requests; }

void LimitThisProcess([[maybe_unused]] uint64_t memory_bytes, std::chrono::seconds time) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Not RLIMIT_AS, which also counts address space that is only reserved.
  const rlimit memory{memory_bytes, memory_bytes};
  setrlimit(RLIMIT_DATA, &memory);
#endif
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(static_cast<unsigned>(time.count()));
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Diagnostic InterruptedError() {
  return Error(codes::kInterrupted, "interrupted; finished work is kept", "run the command again");
}

std::optional<int> TerminalWidth() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && ByteView(terminal) == "dumb")) {
    return std::nullopt;
  }
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

Status WriteOutput(ByteView bytes) {
  if (!WriteAll(STDOUT_FILENO, bytes)) return IoError("write", "standard output");
  return {};
}

void WriteError(ByteView bytes) { WriteAll(STDERR_FILENO, bytes); }

}  // namespace databuild
