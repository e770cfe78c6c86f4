#include "core/platform/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "core/platform/file.h"
#include "core/platform/memory.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

using Clock = std::chrono::steady_clock;

// The child's end of the socket. Standard output is no use: codecs print to it.
constexpr int kChildSocket = 3;
constexpr uint64_t kMaxPiece = uint64_t{16} << 30;
constexpr size_t kWorthReturning = size_t{4} << 20;
constexpr uint64_t kMaxPieces = uint64_t{1} << 24;
constexpr size_t kLargestJoined = 65536;

// A shorter job cannot have touched enough memory to be worth returning.
constexpr std::chrono::milliseconds kLongJob(20);

// A message is the count of its pieces, their sizes, and their bytes. A call fails on a closed
// socket, at the deadline, or on Ctrl-C.
class Channel {
 public:
  Channel(int socket, Clock::time_point deadline) : socket_(socket), deadline_(deadline) {}

  bool Send(ChildMessage message) const {
    Bytes joined;
    AppendRaw<uint64_t>(joined, message.size());
    for (const Bytes& piece : message) AppendRaw<uint64_t>(joined, piece.size());
    bool freed_much = false;
    for (Bytes& each : message) {
      const Bytes piece = std::move(each);
      freed_much |= piece.size() >= kWorthReturning;
      if (joined.size() + piece.size() <= kLargestJoined) {
        joined += piece;
      } else if (!SendAll(std::exchange(joined, {})) || !SendAll(piece)) {
        return false;
      }
    }
    if (freed_much) ReturnFreeMemory();
    return SendAll(joined);
  }

  std::optional<ChildMessage> Receive() const {
    Bytes sizes(sizeof(uint64_t), '\0');
    if (!Fill(sizes) || LoadRaw<uint64_t>(sizes, 0) > kMaxPieces) return std::nullopt;
    ChildMessage message(LoadRaw<uint64_t>(sizes, 0));
    sizes.resize(message.size() * sizeof(uint64_t));
    if (!Fill(sizes)) return std::nullopt;
    for (size_t i = 0; i < message.size(); ++i) {
      const auto size = LoadRaw<uint64_t>(sizes, i * sizeof(uint64_t));
      if (size > kMaxPiece) return std::nullopt;
      message[i].resize(size);
      if (!Fill(message[i])) return std::nullopt;
    }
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

Result<ChildMessage> ChildProcess::Exchange(ChildMessage request, std::chrono::seconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const Channel channel(socket_, deadline);
  if (channel.Send(std::move(request))) {
    if (std::optional<ChildMessage> reply = channel.Receive()) return *std::move(reply);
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

void ServeParent(const std::function<ChildMessage(ChildMessage)>& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(kChildSocket, F_SETFD, FD_CLOEXEC);
  const Channel channel(kChildSocket, Clock::time_point::max());
  while (std::optional<ChildMessage> request = channel.Receive()) {
    const Clock::time_point start = Clock::now();
    ChildMessage reply = answer(*std::move(request));
    // Before the parent makes room for the reply. And the process may idle in a pool next, where no
    // budget counts what its allocator has kept.
    if (Clock::now() - start > kLongJob) ReturnFreeMemory();
    if (!channel.Send(std::move(reply))) return;
  }
}

}  // namespace databuild
