#pragma once
#include <sys/types.h>

#include <csignal>
#include <string>

#include "tests/support/sandbox.h"

namespace databuild::testing {

/// A free loopback port that the system gives to nobody else, even while its server is down.
class ReservedPort {
 public:
  ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort();

  int number() const { return number_; }

 private:
  int socket_;
  int number_ = 0;
};

/// A program in the background. It is killed with this object, or with the thread that started it.
class Server : public Sandbox {
 public:
  Server() = default;
  ~Server();

  /// `command` is for the shell, and runs in this sandbox, writing to the file `log`. This returns
  /// once it has printed `mark`. The rest of that line is its URL.
  void Start(const std::string& command, std::string_view mark = "Listening on ");
  /// Returns the exit status.
  int Stop(int signal);

  pid_t id() const { return id_; }
  const std::string& url() const { return url_; }
  std::string Flag() const { return " --remote " + url_ + " "; }

 private:
  pid_t id_ = 0;
  std::string url_;
};

/// `databuild repo serve`.
class RepositoryServer : public Server {
 public:
  explicit RepositoryServer(const std::string& flags = "--store store");

  /// After Stop, on the same port and with the same flags.
  void Restart() { Start(command_); }

 private:
  const ReservedPort port_;
  const std::string command_;
};

}  // namespace databuild::testing
