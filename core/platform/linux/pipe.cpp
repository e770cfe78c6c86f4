#include "core/platform/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>

#include "core/platform/file.h"

namespace databuild {

// What is written to is a socket, as a write to a closed pipe is a signal.
Result<Pipe> Pipe::Open(Way way, Handle& theirs) {
  int ends[2];
  if ((way == Way::kFromChild ? pipe2(ends, O_CLOEXEC)
                              : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) != 0)
    return IoError("make", "a pipe");
  theirs = Handle(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe(Handle(ends[0]));
}

Pipe Pipe::ToParent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Handle ours(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(Handle(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
  fcntl(ours.get(), F_SETFL, O_NONBLOCK);
  return Pipe(std::move(ours));
}

std::optional<size_t> Pipe::Read(std::span<char> buffer, std::chrono::milliseconds timeout,
                                 const Handle* other) const {
  ssize_t count = read(handle_.get(), buffer.data(), buffer.size());
  if (count < 0 && errno == EAGAIN) {
    std::array<pollfd, 2> waiting = {pollfd{handle_.get(), POLLIN, 0},
                                     pollfd{other != nullptr ? other->get() : -1, POLLIN, 0}};
    poll(waiting.data(), waiting.size(), static_cast<int>(timeout.count()));
    count = read(handle_.get(), buffer.data(), buffer.size());
  }
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return count > 0 ? std::optional<size_t>(count) : std::nullopt;
}

bool Pipe::Write(ByteView bytes, const std::function<bool()>& keep_waiting) const {
  while (!bytes.empty()) {
    const ssize_t count = send(handle_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
      continue;
    }
    if ((errno != EAGAIN && errno != EINTR) || !keep_waiting()) return false;
    pollfd waiting{handle_.get(), POLLOUT, 0};
    poll(&waiting, 1, 50);
  }
  return true;
}

}  // namespace databuild
