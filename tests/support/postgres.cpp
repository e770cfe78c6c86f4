#include "tests/support/postgres.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace databuild::testing {
namespace {

namespace fs = std::filesystem;

// PostgreSQL refuses to run as root.
std::string Command(std::string_view program) {
  fs::path newest;
  std::error_code absent;
  for (const auto& version : fs::directory_iterator("/usr/lib/postgresql", absent))
    newest = std::max(newest, version.path());
  if (newest.empty()) throw std::runtime_error("PostgreSQL is not installed; run scripts/setup");
  return fmt::format("setpriv --pdeathsig QUIT {} {}/bin/{}",
                     geteuid() == 0 ? "--reuid nobody --regid nogroup --clear-groups" : "",
                     newest.string(), program);
}

}  // namespace

Postgres::Postgres() {
  if (geteuid() == 0) Run("chmod o+x .. && chown nobody .");
  Run(Command("initdb") + " -D data -U test --auth trust --no-sync --no-locale -E UTF8");
  Restart();
}

void Postgres::Restart() {
  // The machine never goes down under a test, so nothing needs to reach the disk.
  server_.Start(
      fmt::format("{} -D data -h 127.0.0.1 -p {} -k '' -c fsync=off -c shared_buffers=32MB",
                  Command("postgres"), port_.number()),
      "ready to accept connections");
}

std::string Postgres::NewDatabase() {
  const std::string name = fmt::format("another{}", ++databases_);
  Run(fmt::format("{} --maintenance-db {} {}", Command("createdb"), url(), name));
  return UrlOf(name);
}

std::string Postgres::UrlOf(const std::string& database) const {
  return fmt::format("postgresql://test@127.0.0.1:{}/{}", port_.number(), database);
}

void Postgres::Run(const std::string& script) const {
  const Outcome outcome = server_.Shell(script);
  if (outcome.status != 0) throw std::runtime_error(script + " failed: " + outcome.err);
}

}  // namespace databuild::testing
