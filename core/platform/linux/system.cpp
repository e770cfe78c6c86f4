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

#include "core/path.h"
#include "core/platform/host.h"
#include "core/platform/native.h"

namespace databuild {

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

std::optional<int> TerminalWidth() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && ByteView(terminal) == "dumb")) {
    return std::nullopt;
  }
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::vector<std::string> ProgramArguments(int count, char** words) {
  return {words, words + count};
}

void LimitThisProcess(uint64_t memory_bytes, std::chrono::seconds time) {
  // Not RLIMIT_AS, which also counts address space that is only reserved.
  const rlimit memory{memory_bytes, memory_bytes};
  if (!kIsSanitized) setrlimit(RLIMIT_DATA, &memory);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(static_cast<unsigned>(time.count()));
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void native::OnInterrupt(void (*handler)(), bool once) {
  static std::atomic<void (*)()> current;
  current = handler;
  struct sigaction action {};
  action.sa_handler = [](int) { current.load()(); };
  action.sa_flags = static_cast<int>(once ? SA_RESETHAND | SA_RESTART : SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool native::Print(bool is_error, ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        write(is_error ? STDERR_FILENO : STDOUT_FILENO, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace databuild
