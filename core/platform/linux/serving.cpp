#include "core/platform/serving.h"

#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <csignal>

#include "core/platform/file.h"
#include "core/platform/sockets.h"

namespace databuild {

bool AwaitSocket(int socket, bool or_write, std::chrono::milliseconds timeout) {
  pollfd waiting{socket, static_cast<short>(or_write ? POLLIN | POLLOUT : POLLIN)};
  return poll(&waiting, 1, static_cast<int>(timeout.count())) > 0;
}

void KeepPortToItself(int socket) {
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
}

void SurviveBrokenPipes() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<DiskSpace> SpaceAround(const std::string& path) {
  struct statvfs disk {};
  if (statvfs(path.c_str(), &disk) != 0) return IoError("find", path);
  return DiskSpace{disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize};
}

int native::OpenDatagramSocket() {
  return socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

void native::CloseSocket(int socket) { close(socket); }

}  // namespace databuild
