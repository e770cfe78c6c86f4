#include "tests/support/server.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <utility>

#include "core/text.h"

namespace databuild::testing {

// A socket that is bound and not listening lets a server bind the same port by its number.
ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket_, any, size) != 0 || getsockname(socket_, any, &size) != 0) {
    throw std::runtime_error("cannot reserve a port");
  }
  number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { close(socket_); }

Server::~Server() { Stop(SIGKILL); }

void Server::Start(const std::string& command, std::string_view mark) {
  Write("log", "");
  const std::string script = fmt::format(
      "cd {} && PATH=${{DATABUILD_STAND_INS:-{}}}:$PATH && exec {} >log 2>&1",
      ShellQuote(root().string()), ShellQuote((BuildFolder() / "bin").string()), command);
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  while (Read("log").find(mark) == std::string::npos || !Read("log").ends_with('\n')) {
    if (waitpid(id_, nullptr, WNOHANG) != 0) {
      id_ = 0;
      throw std::runtime_error(command + " did not start: " + Read("log"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const std::string log = Read("log");
  url_ = Split(std::string_view(log).substr(log.find(mark) + mark.size()), '\n')[0];
}

int Server::Stop(int signal) {
  if (id_ == 0) return -1;
  kill(id_, signal);
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

RepositoryServer::RepositoryServer(const std::string& flags)
    : command_(
          fmt::format("databuild repo serve --listen 127.0.0.1:{} {}", port_.number(), flags)) {
  Restart();
}

}  // namespace databuild::testing
