#include "tests/workspace/studio.h"

namespace databuild::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

int64_t Commits(const Desk& desk) {
  return std::ssize(desk.Do("asset history").report["history"].items);
}

TEST_F(Studio, ACommitThatBreaksADependentIsRefused) {
  ASSERT_THAT(ben_.Do("asset checkout fog.glsl"), Works());
  ben_.Add("fog.glsl", "const float kMist = 0.5;\n");
  const Built refused = ben_.Do("asset commit -m mist");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("water.frag"));
  EXPECT_EQ(Commits(ben_), 1);
  EXPECT_THAT(ben_.Changes(), ElementsAre("modified fog.glsl held"));

  ASSERT_THAT(ben_.Do("asset revert fog.glsl"), Works());
  ASSERT_THAT(ben_.Do("asset delete icon.png"), Works());
  EXPECT_THAT(ben_.Do("asset commit -m gone"), FailsWith({"items/sword.item.json:4 missing-file"}));
}

TEST_F(Studio, AWarningRefusesACommitToo) {
  ana_.Add(kSword, Item("Sword", 1, "/ICON.png"));
  EXPECT_THAT(ana_.Pull(), Works());
  EXPECT_THAT(ana_.Do("asset commit -m loud"), FailsWith({"items/sword.item.json:4 letter-case"}));
}

TEST_F(Studio, ACommitIsCheckedWithoutWhatItLeavesOut) {
  ana_.Add("new.png", Png(2));
  ana_.Add(kSword, Item("Sword", 1, "/new.png"));
  ana_.Add("water.frag", "broken");
  EXPECT_THAT(ana_.Do("asset commit items -m icon"),
              FailsWith({"items/sword.item.json:4 missing-file"}));
  ASSERT_THAT(ana_.Do("asset add new.png"), Works());
  EXPECT_THAT(ana_.Do("asset commit items new.png -m icon"), Works());
  EXPECT_THAT(ana_.Changes(), ElementsAre("modified water.frag"));
  EXPECT_EQ(ana_.Pull().status, 1);
  EXPECT_THAT(ben_.Pull(), Works());
}

TEST_F(Studio, ACommitBuildsOnlyWhatItAffects) {
  ASSERT_THAT(ben_.Do("asset checkout items"), Works());
  ben_.Add(kSword, Item("Sword", 5));
  const Built committed = ben_.Do("asset commit -m five");
  EXPECT_THAT(committed, Works());
  EXPECT_THAT(committed.compiled, ElementsAre(kSword));
  EXPECT_THAT(ben_.Changes(), IsEmpty());
  EXPECT_THAT(ana_.Do("asset checkout items"), Works());
  EXPECT_EQ(ana_.Asset(kSword), Item("Sword", 5));
}

TEST_F(Studio, ASchemaAndASidecarTravelWithCommits) {
  ana_.Write("schemas/game.ddl",
             std::string(kItemSchema) +
                 "class CoinData { int32 worth; } asset Coin = 0x101 { CoinData; }");
  ana_.Add("gold.coin.json", R"({"worth": 3})");
  ana_.Add("icon.png.meta", "texture.mips = false\n");
  ASSERT_THAT(ana_.Do("asset add ."), Works());
  EXPECT_THAT(ana_.Do("asset commit gold.coin.json -m coins"), IsRefused("local-changes"));
  ASSERT_THAT(ana_.Do("asset commit -m coins"), Works());
  EXPECT_EQ(ben_.Pull().Manifests(), ana_.CleanBuild().Manifests());
}

TEST_F(Studio, APullKeepsAnEditAndUpdatesTheRest) {
  ASSERT_THAT(ben_.Do("asset get items fog.glsl"), Works());
  ben_.Add(kSword, Item("Mine", 1));
  ana_.Add(kSword, Item("Hers", 1));
  ana_.Add("fog.glsl", "const float kFog = 0.25;\n");
  ASSERT_THAT(ana_.Do("asset commit -m both"), Works());
  EXPECT_THAT(ben_.Pull().Diagnostics(), ElementsAre("items/sword.item.json:1 stale"));
  EXPECT_EQ(ben_.Asset(kSword), Item("Mine", 1));
  EXPECT_EQ(ben_.Asset("fog.glsl"), ana_.Asset("fog.glsl"));
  EXPECT_THAT(ben_.Do("asset diff").report["changes"].items.at(0)["diff"].text,
              HasSubstr("-  \"name\": \"Sword\",\n+  \"name\": \"Mine\","));
  EXPECT_THAT(ben_.Do("asset resolve items"), IsRefused("conflict"));
  ASSERT_THAT(ben_.Do("asset resolve items --keep ours"), Works());
  EXPECT_THAT(ben_.Do("asset commit -m mine"), Works());
}

TEST_F(Studio, WorkGoesOnWithTheServerDown) {
  ASSERT_THAT(ben_.Pull(), Works());
  ASSERT_THAT(ben_.Do("asset get items"), Works());
  server_.Stop(SIGKILL);
  ben_.Add(kSword, Item("Offline", 1));
  const Built built = ben_.Pull();
  EXPECT_THAT(built, Compiles({kSword}));
  EXPECT_THAT(built.Diagnostics(), ElementsAre(":1 repository-unavailable"));
  EXPECT_THAT(ben_.Do("asset commit -m offline"), IsRefused("repository-unavailable"));
  server_.Restart();
  EXPECT_THAT(ben_.Do("asset commit -m online"), Works());
}

TEST_F(Studio, HistoryFollowsARenameAndRestoresADeletion) {
  const std::string guid = ben_.Do("asset list icon.png").report["assets"].items.at(0)["guid"].text;
  ASSERT_THAT(ben_.Do("mv icon.png ui/badge.png"), Works());
  ASSERT_THAT(ben_.Do("asset commit -m badge"), Works());
  const Built history = ben_.Do("asset history ui/badge.png");
  ASSERT_FALSE(history.report["history"].items.empty());
  EXPECT_EQ(history.report["history"].items.front()["guid"].text, guid);
  EXPECT_EQ(history.report["history"].items.back()["path"].text, "icon.png");
  EXPECT_EQ(ana_.Pull().Manifests(), ben_.Pull().Manifests());
  EXPECT_FALSE(ana_.Exists("assets/icon.png"));
  EXPECT_EQ(ana_.Do("asset uses ui/badge.png").report["users"].items.at(0)["path"].text, kSword);

  ASSERT_THAT(ana_.Do("asset delete --archive items"), Works());
  ASSERT_THAT(ana_.Do("asset commit -m away"), Works());
  EXPECT_EQ(ana_.Do("asset list --archived").report["assets"].items.size(), 1);
  ASSERT_THAT(ben_.Do(std::string("asset restore ") + kSword), Works());
  EXPECT_EQ(ben_.Asset(kSword), Item("Sword", 1, "/ui/badge.png"));
  EXPECT_THAT(ben_.Do("asset commit -m back"), Works());
}

TEST_F(Studio, AConflictBetweenBranchesIsHeldAndReported) {
  ASSERT_THAT(ben_.Do("branch create winter"), Works());
  const Desk cleo("cleo");
  ASSERT_THAT(cleo.Clone(server_.url(), "--branch winter"), Works());
  ASSERT_THAT(cleo.Do("asset checkout items"), Works());
  cleo.Add(kSword, Item("Icicle", 1));
  ASSERT_THAT(cleo.Do("asset commit -m icicle"), Works());
  ana_.Add(kSword, Item("Flame", 1));
  ASSERT_THAT(ana_.Do("asset commit -m flame"), Works());
  for (const Desk* author : {&cleo, &std::as_const(ana_)})
    EXPECT_THAT(author->Pull().Diagnostics(), Contains("items/sword.item.json:1 conflict"));
  EXPECT_THAT(ben_.Pull().Diagnostics(), IsEmpty());
  EXPECT_EQ(cleo.Asset(kSword), Item("Icicle", 1));
  ASSERT_THAT(cleo.Do(fmt::format("branch resolve {} --keep theirs", kSword)), Works());
  EXPECT_THAT(cleo.Pull().Diagnostics(), IsEmpty());
  EXPECT_EQ(cleo.Asset(kSword), Item("Flame", 1));
}

TEST_F(Studio, RefusalsChangeNothing) {
  ana_.Add(kSword, Item("Sword", 9));
  ASSERT_THAT(ben_.Do("asset checkout items"), Works());
  EXPECT_THAT(ana_.Do("asset commit -m nine"), IsRefused("checked-out"));
  ASSERT_THAT(ana_.Do(std::string("asset unlock ") + kSword), Works());
  ASSERT_THAT(ana_.Do("branch lock main"), Works());
  EXPECT_THAT(ana_.Do("asset commit -m nine"), IsRefused("branch-locked"));
  ana_.Shell("mkdir ../outside; echo x > ../outside/a.txt; ln -s ../../outside assets/link");
  for (const char* path : {"../../outside/a.txt", "link/a.txt", "../.databuild-workspace/binding"})
    EXPECT_THAT(ana_.Do(std::string("asset add ") + path), IsRefused("bad-path")) << path;
  EXPECT_THAT(ana_.Do("branch create 'two words'"), IsRefused("bad-name"));
  EXPECT_THAT(ana_.Do("repo import " + server_.url()), IsRefused("not-empty"));
  EXPECT_EQ(Commits(ana_), 1);
  EXPECT_THAT(ana_.Changes(), ElementsAre("modified items/sword.item.json"));
}

}  // namespace
}  // namespace databuild::testing
