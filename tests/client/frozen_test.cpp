// Synced folders, playtests and bundles.
#include "core/digest.h"
#include "tests/client/game.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using FrozenClient = Played;

TEST_F(FrozenClient, ASyncedFolderReloadsAtTheNextSync) {
  ASSERT_EQ(Invoke("sync kit").status, 0);
  Game game(In("kit"));
  EXPECT_THAT(game.Packages(), ElementsAre("arms present", "extra present"));
  EXPECT_THAT(game.Load({.package = "arms"}).Paths(),
              ElementsAre("sword.item.json", "ui/icon.png"));
  EXPECT_EQ(game.Load("ui/none.png").status, DATABUILD_NOT_FOUND);
  SetPower(2);
  Add("arms.package.json", R"({"roots": ["sword.item.json", "ui/spare.png"]})");
  ASSERT_EQ(Invoke("sync kit").status, 0);
  Got reload = game.Next();
  EXPECT_EQ(reload.assets["sword.item.json"], Fresh("sword.item.json"));
  EXPECT_THAT(reload.Paths(), ElementsAre("sword.item.json", "ui/spare.png"));
}

TEST_F(FrozenClient, AMovedAssetIsFoundByItsNewPath) {
  Build();
  ASSERT_EQ(Invoke("mv ui/spare.png ui/Moved.png").status, 0);
  ASSERT_EQ(Invoke("sync kit").status, 0);
  EXPECT_THAT(Game(In("kit")).Load("UI/moved.png").Paths(), ElementsAre("ui/Moved.png"));
}

TEST_F(FrozenClient, ADamagedFolderIsReported) {
  ASSERT_EQ(Invoke("sync kit").status, 0);
  const auto blob = [&](const char* path) {
    return fmt::format("kit/blobs/{0:.2}/{0}", Sha256(Cat(path)).Hex());
  };
  Write(blob("ui/icon.png"), "other bytes");
  std::filesystem::remove(root() / blob("ui/spare.png"));
  Game game(In("kit"));
  const Got arms = game.Load({.package = "arms"});
  EXPECT_EQ(arms.status, DATABUILD_DAMAGED);
  EXPECT_THAT(arms.assets, IsEmpty());
  EXPECT_EQ(game.Load("ui/spare.png").status, DATABUILD_NOT_FOUND);
  EXPECT_THAT(game.Packages(), ElementsAre("arms partial", "extra absent"));

  Write("kit/manifest", Read("kit/manifest").substr(0, 20));
  const std::string folders[] = {In("kit"), In("assets")};
  databuild_client* client = nullptr;
  databuild_options options{.source = folders[0].c_str()};
  EXPECT_EQ(databuild_open(&options, &client), DATABUILD_DAMAGED);
  options.source = folders[1].c_str();
  EXPECT_EQ(databuild_open(&options, &client), DATABUILD_NOT_FOUND);
  EXPECT_EQ(databuild_open(nullptr, &client), DATABUILD_INVALID);
}

TEST_F(FrozenClient, AWebServerGivesOnlyTheShardAndAssetThatAPathNeeds) {
  for (int i = 0; i < 2100; ++i) Add(fmt::format("many/{}.bin", i), std::to_string(i));
  ASSERT_EQ(Invoke("sync site/game").status, 0);
  server_.Start(
      fmt::format("python3 -u -m http.server -b 127.0.0.1 -d {} {}", In("site"), port_.number()),
      "Serving HTTP");
  Game game(fmt::format("http://127.0.0.1:{}/game", port_.number()), In("archive"));
  EXPECT_EQ(game.Load("many/1234.bin").assets["many/1234.bin"], "1234");
  // Of 16 shards of its type, and one for each other type.
  EXPECT_LE(game.Counters().blobs_downloaded, 5);
  EXPECT_EQ(game.Load({.package = "arms"}).assets.size(), 2);
  EXPECT_THAT(game.Packages(), ElementsAre("arms present", "extra absent"));
}

TEST_F(FrozenClient, APlaytestIgnoresLaterSaves) {
  const Bytes frozen = Fresh("sword.item.json");
  const ReservedPort group;
  Game game(Serve(fmt::format("playtest host winter --group 127.0.0.1:{}", group.number())));
  SetPower(2);
  EXPECT_EQ(game.Load({.package = "arms"}).assets["sword.item.json"], frozen);
}

class Bundled : public Played {
 protected:
  void SetUp() override {
    Add("ui/hidden.png", Png(3));
    Add("winter.package.json", R"({"roots": ["ui/hidden.png"], "key": "winter"})");
    Add("sword.item.json", R"({"icon": "ui/icon.png", "hint": "ui/hidden.png"})");
    Add("extra.package.json", R"({"roots": ["ui/spare.png", "ui/icon.png"]})");
    ASSERT_EQ(Invoke("package keygen winter").status, 0);
    const Built built = Build("--bundle --out dist");
    ASSERT_EQ(built.status, 0) << built.out << built.err;
    folder_ = std::filesystem::directory_iterator(root() / "dist")->path();
  }

  std::filesystem::path folder_;
};

TEST_F(Bundled, AKeyOpensItsPackageAndPutsBackWeakReferences) {
  Game game(folder_);
  databuild_presence presence{};
  EXPECT_EQ(databuild_package_presence(game.client(), "winter", &presence), DATABUILD_OK);
  EXPECT_EQ(presence, DATABUILD_PACKAGE_LOCKED);
  EXPECT_THAT(game.Packages(), ElementsAre("arms present", "extra present"));
  EXPECT_EQ(game.Load("ui/hidden.png").status, DATABUILD_LOCKED);
  EXPECT_EQ(game.Load({.package = "winter"}).status, DATABUILD_LOCKED);
  Got arms = game.Load({.package = "arms"});
  EXPECT_EQ(arms.assets["ui/icon.png"], Cat("ui/icon.png"));
  EXPECT_NE(arms.assets["sword.item.json"], Cat("sword.item.json"));

  EXPECT_EQ(databuild_add_key(game.client(), "not a key"), DATABUILD_INVALID);
  EXPECT_EQ(databuild_add_key(game.client(), std::string(64, 'a').c_str()), DATABUILD_NOT_FOUND);
  ASSERT_EQ(databuild_add_key(game.client(), Read("keys/winter.key").c_str()), DATABUILD_OK);
  arms = game.Next();
  EXPECT_THAT(arms.Paths(), ElementsAre("sword.item.json"));
  EXPECT_EQ(arms.assets["sword.item.json"], Cat("sword.item.json"));
  EXPECT_EQ(game.Load("UI/Hidden.png").assets["ui/hidden.png"], Cat("ui/hidden.png"));
  EXPECT_THAT(game.Packages(), ElementsAre("arms present", "extra present", "winter present"));
  EXPECT_EQ(game.Load("ui/none.png").status, DATABUILD_NOT_FOUND);
}

TEST_F(Bundled, MissingBundlesLeavePackagesPartialOrAbsent) {
  std::filesystem::remove(folder_ / "shared.bundle");
  std::filesystem::remove(folder_ / "extra.bundle");
  Game game(folder_);
  EXPECT_THAT(game.Packages(), ElementsAre("arms partial", "extra absent"));
  EXPECT_EQ(game.Load("sword.item.json").status, DATABUILD_OK);
  EXPECT_THAT(game.Load({.package = "arms"}).assets, IsEmpty());
  EXPECT_THAT(game.Load({.package = "extra"}).error, HasSubstr("'extra.bundle' is not installed"));
}

TEST_F(Bundled, DamageIsNeverData) {
  Bytes bundle = Slurp(folder_ / "shared.bundle");
  bundle[40] ^= 1;
  Write(folder_ / "shared.bundle", bundle);
  Write(folder_ / "extra.bundle", Slurp(folder_ / "arms.bundle"));
  Game game(folder_);
  for (const char* path : {"ui/icon.png", "ui/spare.png"}) {
    const Got got = game.Load(path);
    EXPECT_EQ(got.status, DATABUILD_DAMAGED) << path;
    EXPECT_THAT(got.assets, IsEmpty());
  }
}

TEST_F(Bundled, LoadTimesGoToAServerWhenTheGameCloses) {
  const std::string url = Serve();
  Game(folder_, "", {.report_to = url.c_str()}).Load({.package = "extra"});
  WaitUntil([&] { return Exists(".databuild/load-times"); });
  server_.Stop(SIGTERM);
  EXPECT_THAT(Shell("cat .databuild/load-times/*").out, HasSubstr("\"extra\""));
}

}  // namespace
}  // namespace databuild::testing
