#include <gtest/gtest.h>

#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

std::string Witnessed(const std::string& command) {
  const Outcome outcome = Sandbox().Shell("env LD_PRELOAD=" + ShellQuote(WITNESS) + " " + command);
  EXPECT_EQ(outcome.status, 0) << command;
  return outcome.err;
}

TEST(Startup, OpenSslOutlastsTheProgramsThreads) {
  ASSERT_EQ(Witnessed("true"), "watching\ncleaned up\n");
  EXPECT_EQ(Witnessed("databuild --version"), "watching\n");
  EXPECT_EQ(Witnessed("databuild-worker --version"), "watching\n");
}

}  // namespace
}  // namespace databuild::testing
