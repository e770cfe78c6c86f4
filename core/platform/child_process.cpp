#include "core/platform/child_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "core/platform/file.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

using Clock = std::chrono::steady_clock;

// The child's end of the socket. Standard output is no use: codecs print to it.
constexpr int kChildSocket = 3;
constexpr uint64_t kMaxMessage = uint64_t{16} << 30;

// A shorter job cannot have touched enough memory to be worth returning.
constexpr std::chrono::milliseconds kLongJob(20);

// The process may idle in a pool next, where no budget counts what its allocator has kept.
void ReturnFreeMemory() {
  void* const collect = dlsym(RTLD_DEFAULT, "mi_collect");
  if (collect != nullptr) reinterpret_cast<void (*)(bool)>(collect)(true);
  malloc_trim(0);
}

// Length-prefixed messages. A call fails on a closed socket, at the deadline, or on Ctrl-C.
class Channel {
 public:
  Channel(int socket, Clock::time_point deadline) : socket_(socket), deadline_(deadline) {}

  bool Send(ByteView message) const {
    Bytes head;
    AppendRaw<uint64_t>(head, message.size());
    if (message.size() < 65536) return SendAll(head.append(message));
    return SendAll(head) && SendAll(message);
  }

  std::optional<Bytes> Receive() const {
    Bytes message(sizeof(uint64_t), '\0');
    if (!Fill(message) || LoadRaw<uint64_t>(message, 0) > kMaxMessage) return std::nullopt;
    message.resize(LoadRaw<uint64_t>(message, 0));
    if (!Fill(message)) return std::nullopt;
    return message;
  }

 private:
  bool CanRetry(short event) const {
    if (errno != EAGAIN && errno != EINTR) return false;
    pollfd waiting{socket_, event, 0};
    poll(&waiting, 1, 50);
    return !Interrupted() && Clock::now() < deadline_;
  }

  bool SendAll(ByteView bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && !CanRetry(POLLOUT)) return false;
      if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    }
    return true;
  }

  bool Fill(Bytes& bytes) const {
    for (size_t filled = 0; filled < bytes.size();) {
      const ssize_t count = recv(socket_, &bytes[filled], bytes.size() - filled, MSG_DONTWAIT);
      if (count == 0 || (count < 0 && !CanRetry(POLLIN))) return false;
      if (count > 0) filled += static_cast<size_t>(count);
    }
    return true;
  }

  int socket_;
  Clock::time_point deadline_;
};

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    const std::string& program, const std::vector<std::string>& arguments) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return IoError("start", program);
  }
  Result<std::unique_ptr<Process>> process = Process::Start(
      {.program = program, .arguments = arguments, .descriptors = {-1, -1, -1, ends[1]}});
  close(ends[1]);
  if (process.ok())
    return std::unique_ptr<ChildProcess>(new ChildProcess(*std::move(process), ends[0]));
  close(ends[0]);
  return process.error();
}

ChildProcess::~ChildProcess() { close(socket_); }

Result<Bytes> ChildProcess::Exchange(ByteView request, std::chrono::seconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const Channel channel(socket_, deadline);
  if (channel.Send(request)) {
    if (std::optional<Bytes> reply = channel.Receive()) return *std::move(reply);
  }
  const int status = process_->Stop({});
  if (Interrupted()) return InterruptedError();
  if (Clock::now() >= deadline) {
    return Error(codes::kBuilderTimeout, fmt::format("the builder took over {} s", timeout.count()),
                 "save the file again, or raise `timeout` under [build] in databuild.toml");
  }
  return Error(codes::kBuilderCrashed, "the builder " + DescribeExit(status),
               "save the file again; if it is sound, report it with the file");
}

void ServeParent(const std::function<Bytes(ByteView)>& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(kChildSocket, F_SETFD, FD_CLOEXEC);
  const Channel channel(kChildSocket, Clock::time_point::max());
  while (std::optional<Bytes> request = channel.Receive()) {
    const Clock::time_point start = Clock::now();
    if (!channel.Send(answer(*request))) return;
    request.reset();
    if (Clock::now() - start > kLongJob) ReturnFreeMemory();
  }
}

}  // namespace databuild
