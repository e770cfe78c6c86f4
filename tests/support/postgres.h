#pragma once
#include <string>

#include "tests/support/server.h"

namespace databuild::testing {

/// Debian's PostgreSQL, on loopback and in a temporary folder. It is stopped with this object.
class Postgres {
 public:
  Postgres();
  ~Postgres() { Stop(); }

  /// For `--database`. It needs no quoting.
  std::string url() const { return UrlOf("postgres"); }
  /// The URL of another, empty database.
  std::string NewDatabase();

  /// At once, as in a crash.
  void Stop() { server_.Stop(SIGQUIT); }
  /// After Stop, with the same data and port.
  void Restart();

 private:
  std::string UrlOf(const std::string& database) const;
  void Run(const std::string& script) const;

  const ReservedPort port_;
  Server server_;
  int databases_ = 0;
};

}  // namespace databuild::testing
