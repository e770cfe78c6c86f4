#pragma once
#include <gmock/gmock.h>

#include "tests/repository/client.h"
#include "tests/support/postgres.h"

namespace databuild::testing {

/// Matches a Status or Result whose error has this code, and `words` in its path or cause.
MATCHER_P2(IsRefused, code, words, "") {
  if (arg.ok()) {
    *result_listener << "which succeeded";
    return false;
  }
  const Diagnostic& error = arg.error();
  *result_listener << Format(error);
  return error.code == code && (error.path + ": " + error.cause).find(words) != std::string::npos;
}

/// Counts from 1, and is printed. So --gtest_repeat tries new ones.
uint32_t NextSeed();

/// Started once for all the tests of a process.
Postgres& SharedPostgres();

/// A new repository and its server, on the database that the parameter names.
class Served : public ::testing::TestWithParam<std::string>, public Sandbox {
 protected:
  /// The flags for a repository in the folder `name`, with a database of its own.
  std::string NewStore(const std::string& name) const;
  Client As(const std::string& user, const std::string& branch = "main") const {
    return {AccessTo(server_.url()), user, branch};
  }
  /// With a token, which is kept in the file of the user's name.
  repository::Access AddUser(const std::string& name, const std::string& role) const;
  /// Runs `databuild repo ARGUMENTS` on the store itself.
  Outcome Repo(const std::string& arguments) const;
  std::string State() const { return Everything(AccessTo(server_.url())); }
  /// From this sandbox.
  static std::string PathOf(ByteView bytes);

  const std::string store_ = NewStore("store");
  RepositoryServer server_{store_};
};

}  // namespace databuild::testing

#define ON_BOTH_DATABASES(suite)                                                         \
  INSTANTIATE_TEST_SUITE_P(Repository, suite, ::testing::Values("SQLite", "PostgreSQL"), \
                           [](const auto& each) { return each.param; })
