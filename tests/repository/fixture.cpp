#include "tests/repository/fixture.h"

#include <fmt/core.h>

namespace databuild::testing {

uint32_t NextSeed() {
  static uint32_t seed = 0;
  fmt::print("Seed {}\n", ++seed);
  return seed;
}

Postgres& SharedPostgres() {
  static Postgres postgres;
  return postgres;
}

std::string Served::NewStore(const std::string& name) const {
  const std::string store = "--store " + ShellQuote((root() / name).string());
  return GetParam() == "SQLite" ? store : store + " --database " + SharedPostgres().NewDatabase();
}

repository::Access Served::AddUser(const std::string& name, const std::string& role) const {
  const Outcome added = Repo(fmt::format("user add {} --role {}", name, role));
  if (added.status != 0) throw std::runtime_error(added.err);
  Write(name, added.out);
  repository::Access access = AccessTo(server_.url());
  access.token_file = root() / name;
  return access;
}

Outcome Served::Repo(const std::string& arguments) const {
  return Shell(fmt::format("databuild repo {} {}", arguments, store_));
}

std::string Served::PathOf(ByteView bytes) {
  const std::string hex = Sha256(bytes).Hex();
  return fmt::format("store/files/{}/{}/{}", hex.substr(60, 2), hex.substr(62), hex);
}

}  // namespace databuild::testing
