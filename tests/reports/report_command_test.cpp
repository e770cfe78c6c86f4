#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ReportCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    project_.Configure(kRule);
    project_.Add("base/a.bin", "12345");
    project_.Add("hero/b.bin", "1234567");
    project_.Add("base.package.json", R"({"roots": ["base/**"]})");
    project_.Add("hero.package.json",
                 R"({"roots": ["hero/**"], "ships": "2999-01-01", "key": "spring"})");
    ASSERT_EQ(project_.Shell("databuild package keygen spring --keys keys").status, 0);
  }

  void Bundle() const {
    const Built built = project_.Build("--bundle --keys keys");
    ASSERT_EQ(built.status, 0) << built.out << built.err;
  }

  Json Report(const std::string& flags, int status = 0) const {
    const Built built = project_.Invoke("package report " + flags);
    EXPECT_EQ(built.status, status) << built.out << built.err;
    return built.report;
  }

  static constexpr const char* kRule = "[[rule]]\nmatch = \"**/*.bin\"\ntype = \"Raw\"\n";
  TestProject project_;
};

TEST_F(ReportCommand, FollowsBundlesFromOneBuildToTheNext) {
  EXPECT_EQ(Report("")["bundles"].text, "absent");
  Bundle();
  EXPECT_EQ(Report("")["bundles"].text, "locked");
  EXPECT_EQ(Report("--keys keys")["loads"].items.size(), 1U);
  EXPECT_EQ(Report("--keys keys")["loads"].items.size(), 1U);
  ASSERT_EQ(project_.Shell("cp -r .databuild/bundles/* released").status, 0);

  project_.Add("hero/b.bin", "7654321");
  const Json stale = Report("--keys keys --since released");
  EXPECT_EQ(stale["bundles"].text, "stale");
  EXPECT_TRUE(stale["patch_bytes"].is_null());
  ASSERT_EQ(stale["changes"].items.size(), 1U);
  EXPECT_EQ(stale["changes"].items[0]["path"].text, "hero/b.bin");

  project_.Add("base/c.bin", "123");
  Bundle();
  const Json next = Report("--keys keys --since released");
  EXPECT_EQ(WriteJson(next["total"]), R"({"assets": 3, "bytes": 15, "growth": 3})");
  EXPECT_EQ(next["loads"].items.size(), 2U);
  EXPECT_EQ(Report("--keys keys --since .databuild/bundles")["total"]["growth"].AsInt(), 0);
  ASSERT_EQ(project_.Shell("databuild package patch released .databuild/bundles/* --out p").status,
            0);
  EXPECT_EQ(next["patch_bytes"].AsUint(), project_.Read("p").size());

  const Json keyless = Report("--since released");
  EXPECT_TRUE(keyless["since_locked"].boolean);
  EXPECT_EQ(keyless["changes"].items.size(), 1U);
  EXPECT_THAT(project_.Shell("cat .databuild/load-times/*").out, Not(HasSubstr("spring")));
}

TEST_F(ReportCommand, ListsTheLargestAssetsAndCountsTheirCopies) {
  for (int size = 100; size < 130; ++size) {
    project_.Add("base/" + std::to_string(size) + ".bin", Bytes(size, 'x'));
  }
  for (const char* path : {"hero/z.bin", "base/y.bin", "base/x.bin"}) {
    project_.Add(path, Bytes(2048, 'x'));
  }
  project_.Add("unused.bin", Bytes(9000, 'x'));
  Bundle();
  const Json report = Report("--keys keys");
  EXPECT_EQ(report["bundles"].text, "current");
  const std::vector<Json>& largest = report["largest"].items;
  ASSERT_EQ(largest.size(), 20U);
  EXPECT_EQ(WriteJson(largest[0]),
            R"({"path": "base/x.bin", "type": "Raw", "bytes": 2048, "copies": 2})");
  EXPECT_EQ(largest[19]["path"].text, "base/111.bin");
  EXPECT_THAT(project_.Shell("databuild package report").out, HasSubstr(R"(
Largest assets
  File          Type     Size  Copies
  base/x.bin    Raw   2.0 KiB       2
  base/129.bin  Raw     129 B
)"));
}

TEST_F(ReportCommand, NoticesAWeakReferenceThatOnlyAKeyRestores) {
  project_.Write("schemas/item.ddl",
                 "class Data { weakref<Raw> hint; } asset Item = 0x100 { Data; }");
  project_.Add("base/sword.item.json", R"({"hint": "/hero/b.bin"})");
  Bundle();
  EXPECT_EQ(Report("--keys keys")["bundles"].text, "current");
  EXPECT_EQ(Report("")["bundles"].text, "locked");
  project_.Add("base/sword.item.json", "{}");
  EXPECT_EQ(Report("--keys keys")["bundles"].text, "stale");
}

TEST_F(ReportCommand, ComparesWithAManifestAndFailsOverBudget) {
  ASSERT_EQ(project_.Build().status, 0);
  ASSERT_EQ(project_.Invoke("export before").status, 0);
  project_.Configure(kRule + std::string("[[budget]]\npackage = \"her*\"\nmax = \"1KiB\"\n"));
  project_.Add("hero/b.bin", Bytes(1024, 'x'));
  EXPECT_EQ(Report("--since before")["packages"].items.at(1)["growth"].AsInt(), 1017);

  project_.Add("hero/b.bin", Bytes(1025, 'x'));
  const Outcome over = project_.Shell("databuild package report --format markdown");
  EXPECT_EQ(over.status, 1);
  EXPECT_THAT(over.out, HasSubstr("| `hero` | 1.0 KiB | 1.0 KiB | 100% | 1 B |"));
  EXPECT_EQ(project_.Invoke("package report --since nowhere").status, 2);
  EXPECT_EQ(project_.Invoke("package report --format markdown").status, 2);
}

}  // namespace
}  // namespace databuild::testing
