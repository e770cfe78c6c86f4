#include <fmt/core.h>

#include <random>

#include "core/digest.h"
#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Bytes Noise(uint32_t seed, size_t size) {
  std::mt19937 random(seed);
  Bytes bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class Clean : public ::testing::Test, public TestProject {
 protected:
  /// One that goes in a pack, and one with a file of its own: 600,000 bytes.
  Built BuildVersion(uint32_t version) const {
    Add("small.dat", Noise(version, 200'000));
    Add("large.dat", Noise(version, 400'000));
    return Build();
  }
  int64_t CacheSize() const { return std::stoll(Shell("du -sb .databuild/cache").out); }
  void ExpectWhole() const {
    const Built built = Build();
    EXPECT_THAT(built, CompilesNothing());
    EXPECT_THAT(built.Diagnostics(), ElementsAre());
    EXPECT_TRUE(Cat("small.dat") == Read("assets/small.dat"));
    const Built verified = Invoke("verify");
    EXPECT_EQ(verified.status, 0) << verified.err;
  }
};

TEST_F(Clean, DoesNotWaitForAStalledReader) {
  BuildVersion(0);
  BuildVersion(1);
  const Outcome read = Shell(
      "databuild cat large.dat | "
      "(dd bs=1 count=1 && timeout 120 databuild clean --max-size 0 >&2 && cat)");
  EXPECT_TRUE(read.out == Noise(1, 400'000)) << read.err;
  EXPECT_LT(CacheSize(), 1'000'000);
  ExpectWhole();
}

TEST_F(Clean, FreesTheOldestDownToASize) {
  for (uint32_t version = 0; version < 5; ++version) {
    BuildVersion(version);
    if (version == 1) Shell("sleep 1");
  }
  const int64_t before = CacheSize();
  const Built shown = Invoke("clean");
  EXPECT_EQ(shown.Count("freed"), 0);
  const std::string flags = fmt::format("clean --max-size {}", shown.Count("bytes") - 1'150'000);
  EXPECT_GT(Invoke(flags + " --dry-run").Count("freed"), 1'000'000);
  EXPECT_EQ(Invoke("clean --older-than 1").Count("freed"), 0);
  EXPECT_EQ(CacheSize(), before);
  EXPECT_GT(Invoke(flags).Count("freed"), 1'000'000);
  EXPECT_LT(CacheSize(), before - 1'000'000);
  ExpectWhole();
  EXPECT_THAT(BuildVersion(3), CompilesNothing());
  EXPECT_THAT(BuildVersion(0), Compiles({"small.dat", "large.dat"}));

  Invoke("clean --max-size 0");
  EXPECT_LT(CacheSize(), 750'000);
  Shell("rm .databuild/cache/branchless.db");
  EXPECT_THAT(Build(), CompilesNothing());
  ExpectWhole();
}

TEST_F(Clean, AnotherBranchStaysUntilItIsOld) {
  Shell("git init -q -b first");
  BuildVersion(0);
  Shell("git symbolic-ref HEAD refs/heads/second");
  BuildVersion(1);
  Invoke("clean --older-than 30");
  EXPECT_THAT(Shell("databuild clean").out, HasSubstr("branch first"));
  Shell("touch -d '40 days ago' .databuild/branches/first*");
  EXPECT_GT(Invoke("clean --older-than 30").Count("freed"), 0);
  EXPECT_EQ(Shell("ls .databuild/branches | cut -d- -f1").out, "second\n");
  ExpectWhole();
}

TEST_F(Clean, TheCacheKeepsWithinItsLimit) {
  Configure("[build]\ncache_mib = 2\n");
  for (uint32_t version = 0; version < 10; ++version) {
    ASSERT_THAT(BuildVersion(version), Compiles({"small.dat", "large.dat"}));
    EXPECT_LT(CacheSize(), (2 << 20) + 50'000);
  }
  ExpectWhole();
}

TEST_F(Clean, SparesAPlaytestAndWaitsForABuild) {
  BuildVersion(0);
  const ReservedPort group;
  Server host;
  host.Start(fmt::format("databuild -C {} playtest host test --group 127.255.255.255:{}",
                         root().string(), group.number()));
  BuildVersion(1);
  BuildVersion(2);
  EXPECT_GT(Invoke("clean --older-than 0").Count("freed"), 500'000);
  const Bytes played = Noise(0, 200'000);
  EXPECT_TRUE(Shell(fmt::format("curl -s {}/blobs/{}", host.url(), Sha256(played).Hex())).out ==
              played);
  host.Stop(SIGKILL);

  // Another checkout's build holds the cache.
  EXPECT_EQ(
      Shell("flock -s .databuild/cache/lock timeout 0.5 databuild clean --older-than 0").status,
      124);
  EXPECT_GT(Invoke("clean --older-than 0").Count("freed"), 500'000);
  ExpectWhole();
}

}  // namespace
}  // namespace databuild::testing
