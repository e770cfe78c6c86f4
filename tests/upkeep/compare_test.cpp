#include <fmt/core.h>

#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

class FaultyBuilders : public ::testing::Test, public TestProject {
 protected:
  FaultyBuilders() : TestProject("[[plugin]]\npath = \"libfaulty_builders.so\"\n") {
    Shell("cp " + ShellQuote((BuildFolder() / "tests/libfaulty_builders.so").string()) + " .");
    Write("schemas/game.ddl",
          R"(class Stats { int64 stamp; } class Data { int32 number; Stats stats; }
      asset Leaky = 0x100 { Data; } asset Counting = 0x101 { Data; } asset Timed = 0x102 { Data; }
      asset Moody = 0x103 { Data; } asset Pure = 0x104 { Data; } asset Lazy = 0x105 { Data; })");
    Add("a.pure.json", "{}");
    Add("a.moody.json", "{}");
    Add("copy.moody.json", "{}");
    Add("icon.png", Png(1));
  }
  Built InAMood(const std::string& flags = "") const {
    return Invoke("--compile all " + flags, "MOOD=dark");
  }
  void AddDistinct(const std::string& suffix, int count) const {
    for (int i = 0; i < count; ++i)
      Add(fmt::format("{}.{}.json", i, suffix), fmt::format("{{\"number\": {}}}", i));
  }
};

std::set<std::pair<std::string, std::string>> CausesByBuilder(const Built& compared) {
  std::set<std::pair<std::string, std::string>> causes;
  for (const Json& found : compared.report["differences"].items)
    causes.emplace(found["builder"].text, found["cause"].text);
  return causes;
}

TEST_F(FaultyBuilders, CompareNamesEachCause) {
  Add("a.leaky.json", "{}");
  Add("a.timed.json", "{}");
  AddDistinct("counting", 6);
  ASSERT_EQ(InAMood().status, 0);
  const Built compared = Invoke("compare");
  EXPECT_EQ(compared.status, 1) << compared.err;
  for (const Json& found : compared.report["differences"].items)
    EXPECT_THAT(found["place"].text, StartsWith("field stats.stamp (byte "));
  EXPECT_THAT(CausesByBuilder(compared),
              ElementsAre(Pair("Counting", "static-state"), Pair("Leaky", "uninitialized-memory"),
                          Pair("Moody", "stale-cache"), Pair("Timed", "clock")));
  EXPECT_THAT(compared.err,
              HasSubstr("a.timed.json:1:1: error[not-deterministic]: the Timed builder"));
}

// Each cached result was a first job, and a clean build has only one.
TEST_F(FaultyBuilders, CompareDoesNotBlameTheCacheForStaticState) {
  AddDistinct("lazy", 8);
  for (int i = 0; i < 8; ++i)
    ASSERT_EQ(Invoke(fmt::format("--compile ./{}.lazy.json", i)).status, 0);
  const Built compared = Invoke("compare");
  EXPECT_GE(compared.report["differences"].items.size(), 7U);
  EXPECT_THAT(CausesByBuilder(compared), ElementsAre(Pair("Lazy", "static-state")));
}

TEST_F(FaultyBuilders, CompareNamesTheCauseOfMoreAssetsThanItProbes) {
  AddDistinct("timed", 300);
  ASSERT_EQ(InAMood().status, 0);
  const Built compared = Invoke("compare");
  EXPECT_EQ(compared.report["differences"].items.size(), 302U);
  EXPECT_THAT(CausesByBuilder(compared),
              ElementsAre(Pair("Moody", "stale-cache"), Pair("Timed", "clock")));
}

TEST_F(FaultyBuilders, AnAuditQuarantinesAndReplacesAWrongResult) {
  ASSERT_EQ(InAMood("--audit 100").Count("audited"), 0);
  const Bytes wrong = Cat("a.moody.json");
  EXPECT_EQ(Build("--audit 0").status, 0);
  const Built audited = Build("--audit 100");
  EXPECT_EQ(audited.status, 1);
  EXPECT_EQ(audited.Count("audited"), 3);
  EXPECT_THAT(audited.err, HasSubstr("error[audit-mismatch]: the Moody result from the cache "
                                     "differs from a new one, first at field stats.stamp"));
  EXPECT_EQ(Shell("cat .databuild/quarantine/*").out, wrong);
  EXPECT_EQ(audited.Manifests(), CleanBuild().Manifests());
  const Built after = Build("--audit 100");
  EXPECT_EQ(after.status, 0);
  EXPECT_EQ(after.Manifests(), audited.Manifests());
}

TEST_F(FaultyBuilders, AnAuditCoversTheSharedCache) {
  Server farm;
  farm.Start("databuild-worker --listen 127.0.0.1:0 --store store");
  ASSERT_EQ(InAMood("--publish" + farm.Flag()).status, 0);
  const Built audited = CleanBuild("--compiledpull --audit 100" + farm.Flag());
  EXPECT_EQ(audited.Count("compiled"), 0);
  EXPECT_THAT(audited.err, HasSubstr("the Moody result from the shared cache differs"));
  EXPECT_EQ(audited.Manifests(), CleanBuild().Manifests());
}

class RealGames : public ::testing::TestWithParam<const char*> {};

TEST_P(RealGames, PassCompare) {
  SKIP_WITHOUT_SHARED();
  const TestProject project;
  project.Shell(fmt::format("cp -r {}/* assets",
                            ShellQuote((SharedFolder() / "data" / GetParam()).string())));
  const Built compared = project.Invoke("compare");
  EXPECT_EQ(compared.status, 0) << compared.err;
  EXPECT_GT(compared.Count("assets"), 20);
  EXPECT_GT(compared.Count("distributed"), 0);
  project.Shell("chmod -R u+w .");
}

INSTANTIATE_TEST_SUITE_P(Shared, RealGames, ::testing::Values("platformer", "shooter"));

}  // namespace
}  // namespace databuild::testing
