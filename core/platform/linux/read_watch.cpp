// A seccomp filter belongs to one thread and to the processes that it starts. So a thread of its
// own takes the filter and starts the program, and the caller's thread hears the kernel's notices.
#include "core/platform/read_watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <future>
#include <thread>

#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

// Where a call has each argument, or -1.
struct Call {
  uint32_t number = 0;
  int folder = -1;
  int path = 0;
  int flags = -1;
};

#if defined(__x86_64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
#error "name this processor's seccomp architecture"
#endif

constexpr Call kCalls[] = {
#ifdef SYS_open
    {SYS_open, -1, 0, 1},
#endif
    {SYS_openat, 0, 1, 2},
    {SYS_openat2, 0, 1},
    {SYS_execve},
    {SYS_execveat, 0, 1}};

Result<int> InstallFilter() {
  constexpr auto kCount = static_cast<uint8_t>(std::size(kCalls));
  std::vector<sock_filter> code = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kArchitecture, 0, kCount + 1),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  uint8_t to_notice = kCount;
  for (const Call& call : kCalls)
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.number, to_notice--, 0));
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  const sock_fprog filter{static_cast<uint16_t>(code.size()), code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const auto install = [&](unsigned flags) {
    return static_cast<int>(syscall(
        SYS_seccomp, SECCOMP_SET_MODE_FILTER,
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &filter));
  };
  // With this, which Linux has had since 5.19, fewer signals can make an open fail.
  int listener = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  if (listener < 0) listener = install(0);
  if (listener >= 0) return listener;
  return Error(codes::kUnwatchable, IoError("watch", "what a program reads").cause, "");
}

// A page at a time, as the text may end just before one that is not mapped.
std::string TextAt(pid_t process, uint64_t address) {
  constexpr uint64_t kPage = 4096;
  std::string text;
  std::array<char, kPage> piece{};
  while (text.size() < PATH_MAX && text.find('\0') == std::string::npos) {
    const iovec local{piece.data(), kPage - address % kPage};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address.
    const iovec remote{reinterpret_cast<void*>(address), local.iov_len};
    if (process_vm_readv(process, &local, 1, &remote, 1, 0) <= 0) break;
    text.append(piece.data(), local.iov_len);
    address += local.iov_len;
  }
  return text.substr(0, text.find('\0'));
}

std::optional<std::string> FileReadBy(const seccomp_notif& notice, int64_t started) {
  const auto* call =
      std::ranges::find(kCalls, static_cast<uint32_t>(notice.data.nr), &Call::number);
  const auto& arguments = notice.data.args;
  const uint64_t flags = call->flags < 0 ? O_RDONLY : arguments[call->flags];
  if ((flags & O_ACCMODE) == O_WRONLY || (flags & (O_TRUNC | O_DIRECTORY | O_PATH)) != 0)
    return std::nullopt;
  std::string path = TextAt(static_cast<pid_t>(notice.pid), arguments[call->path]);
  // These mean something else in this process.
  if (path.starts_with("/proc/") || path.starts_with("/dev/")) return std::nullopt;
  if (!path.starts_with('/')) {
    const int folder = call->folder < 0 ? AT_FDCWD : static_cast<int>(arguments[call->folder]);
    path = folder == AT_FDCWD ? fmt::format("/proc/{}/cwd/{}", notice.pid, path)
                              : fmt::format("/proc/{}/fd/{}/{}", notice.pid, folder, path);
  }
  const std::optional<FileStatus> status = StatusOf(path);
  if (!status || status->kind != FileKind::kFile || status->changed >= started) return std::nullopt;
  return RealPath(path);
}

}  // namespace

Result<std::unique_ptr<ReadWatch>> ReadWatch::Around(const std::function<void()>& start) {
  std::unique_ptr<ReadWatch> watch(new ReadWatch());
  const int started = eventfd(0, EFD_CLOEXEC);
  if (started < 0) return IoError("start", "a program");
  std::promise<Result<int>> installed;
  std::future<Result<int>> listening = installed.get_future();
  std::thread starter([&] {
    const Result<int> listener = InstallFilter();
    installed.set_value(listener);
    if (listener.ok()) start();
    eventfd_write(started, 1);
  });
  const Result<int> listener = listening.get();
  if (listener.ok()) watch->listener_ = Handle(*listener);
  // Starting it is itself a call that waits for an answer.
  std::array<pollfd, 2> waiting = {pollfd{watch->listener_.get(), POLLIN, 0},
                                   pollfd{started, POLLIN, 0}};
  while (waiting[1].revents == 0) {
    poll(waiting.data(), waiting.size(), -1);
    watch->Answer();
  }
  starter.join();
  close(started);
  DB_TRY(listener);
  return watch;
}

void ReadWatch::Answer() {
  pollfd waiting{listener_.get(), POLLIN, 0};
  if (poll(&waiting, 1, 0) <= 0 || (waiting.revents & POLLIN) == 0) return;
  seccomp_notif notice{};
  if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) return;
  std::optional<std::string> file = FileReadBy(notice, marked_);
  seccomp_notif_resp reply{.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &reply);
  if (file) reads_.insert(*std::move(file));
}

// By the clock on which no file that changes from now on gets an earlier time.
void ReadWatch::MarkTime() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  marked_ = now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

}  // namespace databuild
