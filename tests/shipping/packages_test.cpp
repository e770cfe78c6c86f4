// Packages, and the bundles and patches made from them.
#include <fmt/core.h>

#include "core/guid.h"
#include "tests/shipping/game.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Packages : public Game {
 protected:
  void SetUp() override {
    Add("packages/base.package.json", R"({"roots": ["menu/**"]})");
    Add("menu/menu.item.json", R"({"icon": "/art/common.png", "sequel": "/yeti/yeti.item.json"})");
    Add("yeti/frost.package.json",
        R"({"roots": ["yeti.item.json"], "ships": "2087-03-01", "key": "frost"})");
    Add("yeti/yeti.item.json",
        R"({"name": "Abominable", "icon": "/art/common.png", "related": ["fur.item.json"]})");
    Add("yeti/fur.item.json", R"({"icon": "/art/snow.png"})");
    Add("packages/summer.package.json",
        R"({"roots": ["/beach.item.json"], "ships": "2087-06-01"})");
    Add("beach.item.json", R"({"icon": "/art/snow.png"})");
    for (const std::string name : {"common", "snow", "stray"})
      Add("art/" + name + ".png", Png(name.size()));
    ASSERT_EQ(Shell("databuild package keygen frost --keys ../keys").status, 0);
  }

  Built ShipOn(const std::string& date) const { return Ship("--keys ../keys --date " + date); }
  Bytes RawGuid(const std::string& path) const {
    Bytes raw;
    AppendRaw(raw, Guid::Parse(Manifest(kShipping).at(path)["guid"].text)->value);
    return raw;
  }
};

TEST_F(Packages, AnswerWhatIsInsideWhyAndWhatIsUnused) {
  const auto ask = [&](const std::string& question) {
    return Shell("databuild --date 2087-01-01 package " + question).out;
  };
  EXPECT_THAT(ask("list"),
              ::testing::MatchesRegex(
                  "'base' .plain.: 2 assets, [0-9]+ bytes\n"
                  "'frost' .ships 2087-03-01, key frost.: 4 assets, [0-9]+ bytes\n"
                  "'summer' .*: 2 assets, [0-9]+ bytes; not in the bundles of 2087-01-01\n"));
  EXPECT_THAT(ask("show frost --json"),
              AllOf(::testing::ContainsRegex(R"(common.png[^}]*"ships": null, "keys": ..\})"),
                    ::testing::ContainsRegex(
                        R"(snow.png[^}]*"ships": "2087-03-01", "keys": ."frost".\})")));
  EXPECT_EQ(ask("why art/snow.png frost"),
            "'frost' (ships 2087-03-01, key frost): yeti/yeti.item.json -> yeti/fur.item.json -> "
            "art/snow.png\n");
  EXPECT_THAT(ask("unused"), ::testing::MatchesRegex("Texture[^\n]* art/stray.png\n"));
}

TEST_F(Packages, DatesAndKeysDecideWhatAPlayerCanRead) {
  ASSERT_EQ(ShipOn("2087-01-01").status, 0);
  EXPECT_EQ(Extracted(), "#package/base.json\nart/common.png\nmenu/menu.item.json\n");
  const Bytes all_bundles =
      Shell(fmt::format("ls {0}; cat {0}/*; find ../files -type f -exec cat {{}} +", kBundles)).out;
  for (const Bytes& hidden : {Bytes("yeti"), Bytes("frost"), Bytes("Abominable"), Bytes("snow"),
                              Bytes("beach"), RawGuid("yeti/yeti.item.json")}) {
    EXPECT_THAT(all_bundles, Not(HasSubstr(hidden)));
  }
  EXPECT_THAT(Extracted("--keys ../keys"),
              AllOf(HasSubstr("art/snow.png\n"), HasSubstr("yeti/yeti.item.json\n"),
                    Not(HasSubstr("beach"))));
  EXPECT_EQ(Read("../files/menu/menu.item.json"), Cat("menu/menu.item.json", kShipping))
      << "the key brings the weak reference back";
  EXPECT_EQ(Read("../files/art/snow.png"), Cat("art/snow.png", kShipping));
  EXPECT_EQ(
      Shell("grep -v '^#' ../keys/frost.key > ../secret; grep -rlFf ../secret . ../files").status,
      1);

  ASSERT_EQ(ShipOn("2087-06-01").status, 0);
  EXPECT_EQ(Extracted(),
            "#package/base.json\n#package/summer.json\nart/common.png\nart/"
            "snow.png\nbeach.item.json\nmenu/menu.item.json\n");
}

TEST_F(Packages, ASchemaMakesOnePerAsset) {
  Shell("rm -r assets/*; databuild package keygen other --keys ../keys");
  Add("ann.hero.json", R"({"name": "Annabel", "key": "frost", "portrait": "both.png"})");
  Add("bob.hero.json", R"({"name": "Roberto", "key": "other", "portrait": "both.png"})");
  Add("both.png", Png(1));
  Add("rest.txt", "main");
  ASSERT_EQ(ShipOn("2087-01-01").status, 0);
  EXPECT_EQ(Extracted(), "rest.txt\n");
  Shell("mkdir ../one; cp ../keys/other.key ../one");
  EXPECT_EQ(Extracted("--keys ../one"), "#package/bob.json\nbob.hero.json\nboth.png\nrest.txt\n");
  Add("bob.hero.json", R"({"ships": "soon"})");
  EXPECT_THAT(ShipOn("2087-01-01"), FailsWith({"bob.hero.json:1 bad-date"}));
}

TEST_F(Packages, BundlesAreDeterministicAndPatchable) {
  ASSERT_EQ(ShipOn("2087-06-01").status, 0);
  ASSERT_EQ(
      CleanBuild(
          "-j1 --bundle --environment shipping --date 2087-06-01 --keys ../keys --out ../dist")
          .status,
      0);
  const std::string old = "../dist/desktop.shipping.dev.dev.dev";
  EXPECT_EQ(Shell(fmt::format("diff -r {} {}", kBundles, old)).status, 0);

  Add("yeti/fur.item.json", R"({"name": "thick", "icon": "/art/snow.png"})");
  const Json counts = ShipOn("2087-06-01").report["bundles"].members.at(0).value;
  EXPECT_EQ(counts["written"].text + " " + counts["unchanged"].text, "1 2");
  const Outcome patched = Shell(
      fmt::format("databuild package patch {1} {0} --out p && databuild package apply p {1} && "
                  "diff -r {0} {1} && databuild package verify {1} --keys ../keys",
                  kBundles, old));
  EXPECT_EQ(patched.status, 0) << patched.err;
}

TEST_F(Packages, BadInputLeavesTheEarlierOutputWhole) {
  ASSERT_EQ(ShipOn("2087-01-01").status, 0);
  const std::string shipped = BundleDigests();
  Add("art/common.png", Png(9));
  EXPECT_THAT(Ship().err, HasSubstr("missing-key"));
  EXPECT_THAT(ShipOn("2087-02-30").err, HasSubstr("bad-date"));
  for (const auto& [text, expected] :
       std::map<std::string, std::string>{{"{\"roots\": [\n\"/nothing/**\"]}", "2 matches-nothing"},
                                          {R"({"roots": [], "ships": "1/3/2027"})", "1 bad-date"},
                                          {R"({"roots": [], "kye": "frost"})", "1 package-key"},
                                          {R"({"roots": [], "key": "../x"})", "1 package-value"}}) {
    Add("x.package.json", text);
    EXPECT_THAT(ShipOn("2087-01-01"), FailsWith({"x.package.json:" + expected}));
  }
  EXPECT_EQ(BundleDigests(), shipped);

  Shell("databuild package keygen frost --keys ../wrong");
  EXPECT_EQ(Shell("databuild package verify --environment shipping --keys ../wrong").status, 1);
  EXPECT_EQ(
      Shell(fmt::format("truncate -s -1 {0}/base.bundle; databuild package verify {0}", kBundles))
          .status,
      1);
}

TEST_F(Packages, ABudgetFailsTheBuild) {
  const auto budget = [&](const std::string& max) {
    Configure("[[budget]]\npackage = \"fr*\"\ntype = \"texture\"\nmax = " + max);
    return Build();
  };
  EXPECT_THAT(budget("\"1MiB\"").Diagnostics(), ElementsAre());
  auto manifest = Manifest();
  const int64_t size =
      *manifest["art/common.png"]["size"].AsInt() + *manifest["art/snow.png"]["size"].AsInt();
  EXPECT_EQ(budget(std::to_string(size)).status, 0);
  EXPECT_THAT(budget(std::to_string(size - 1)), FailsWith({"databuild.toml:3 budget"}));
  EXPECT_EQ(budget("\"big\"").status, 2);
}

TEST_F(Packages, MovingAssetsRewritesRoots) {
  ASSERT_EQ(Shell("databuild mv menu ui/menu && databuild mv packages p/q && databuild mv "
                  "yeti/yeti.item.json y.item.json")
                .status,
            0);
  EXPECT_EQ(Read("assets/p/q/base.package.json"), R"({"roots": ["ui/menu/**"]})");
  EXPECT_THAT(Read("assets/yeti/frost.package.json"), HasSubstr(R"(["../y.item.json"])"));
  EXPECT_EQ(ShipOn("2087-01-01").status, 0);
}

}  // namespace
}  // namespace databuild::testing
