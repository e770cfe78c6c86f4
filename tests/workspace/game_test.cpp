// Two people and a real game, from import to integration.
#include "tests/support/postgres.h"
#include "tests/workspace/studio.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

void AddGame(const TestProject& project) {
  ASSERT_EQ(project
                .Shell(fmt::format("cp -r {}/* assets && chmod -R u+w .",
                                   ShellQuote((SharedFolder() / "data/platformer").string())))
                .status,
            0);
  project.Write("schemas/game.ddl", kItemSchema);
  project.Add(kSword, Item("Sword", 1, "/sprites/coin.png"));
}

void PlayTheStory(const std::string& url, const std::function<void()>& midway) {
  const Desk ana("ana");
  const Desk ben("ben");
  AddGame(ana);
  ASSERT_THAT(ana.Do("repo import " + url), Works());
  ASSERT_THAT(ben.Clone(url), Works());
  EXPECT_FALSE(ben.Exists("assets/sprites/coin.png"));

  // They collide over a checkout, and then over an edit made without one.
  ASSERT_THAT(ana.Do("asset checkout sprites/particle.png"), Works());
  const Built refused = ben.Do("asset checkout sprites/particle.png");
  EXPECT_THAT(refused, IsRefused("checked-out"));
  EXPECT_THAT(refused.err, HasSubstr("ana"));
  ana.Add("sprites/particle.png", Png(7));
  ana.Add(kSword, Item("Sword", 2, "/sprites/coin.png"));
  ASSERT_THAT(ben.Do("asset get items"), Works());
  ben.Add(kSword, Item("Blade", 1, "/sprites/coin.png"));
  ASSERT_THAT(ana.Do("asset commit -m stronger"), Works());
  EXPECT_THAT(ben.Do("asset commit -m renamed"), IsRefused("stale"));
  EXPECT_EQ(ben.Asset(kSword), Item("Blade", 1, "/sprites/coin.png"));
  ASSERT_THAT(ben.Do("asset resolve items"), Works());
  EXPECT_EQ(ben.Asset(kSword), Item("Blade", 2, "/sprites/coin.png"));

  midway();

  // Ana finishes what Ben shelved.
  ben.Add("sprites/star.png", Png(8));
  ASSERT_THAT(ben.Do("asset add sprites/star.png"), Works());
  ASSERT_THAT(ben.Do("asset shelve blade"), Works());
  ASSERT_THAT(ben.Do("asset revert items"), Works());
  ASSERT_THAT(ana.Do("asset unshelve blade"), Works());
  EXPECT_THAT(ana.Changes(),
              ElementsAre("modified items/sword.item.json", "added sprites/star.png"));
  ASSERT_THAT(ana.Do("asset commit -m blade"), Works());

  // Main's move flows to the branch by itself, and the branch's edit comes back on request.
  ASSERT_THAT(ben.Do("branch create winter"), Works());
  const Desk winter("ben");
  ASSERT_THAT(winter.Clone(url, "--branch winter"), Works());
  ASSERT_THAT(winter.Do("asset checkout items"), Works());
  winter.Add(kSword, Item("Icicle", 2, "/sprites/coin.png"));
  ASSERT_THAT(winter.Do("asset commit -m icicle"), Works());
  ASSERT_THAT(ana.Do("asset move sprites/coin.png sprites/gold.png"), Works());
  ASSERT_THAT(ana.Do("asset delete sounds/fall.ogg"), Works());
  ASSERT_THAT(ana.Do("asset commit -m gold"), Works());
  const Built on_branch = winter.Pull();
  EXPECT_EQ(winter.Asset(kSword), Item("Icicle", 2, "/sprites/gold.png"));
  ASSERT_THAT(ana.Do("branch integrate winter main"), Works());

  const TestProject folder;
  AddGame(folder);
  folder.Add("sprites/particle.png", Png(7));
  folder.Add("sprites/star.png", Png(8));
  folder.Add(kSword, Item("Icicle", 2, "/sprites/coin.png"));
  folder.Delete("sounds/fall.ogg");
  ASSERT_THAT(folder.Invoke("mv sprites/coin.png sprites/gold.png"), Works());
  const Built expected = folder.Build();
  ASSERT_THAT(expected, Works());
  EXPECT_GT(expected.Count("assets"), 25);
  EXPECT_EQ(on_branch.Manifests(), expected.Manifests());
  for (const Desk* desk : {&ana, &ben, &winter}) {
    EXPECT_EQ(desk->Pull().Manifests(), expected.Manifests());
    EXPECT_THAT(desk->Changes(), IsEmpty());
  }
  const Built listed = ben.Do("asset list");
  const std::map<std::string, Json> manifest = folder.Manifest();
  ASSERT_GT(listed.report["assets"].items.size(), 25);
  for (const Json& asset : listed.report["assets"].items)
    EXPECT_EQ(asset["guid"].text, manifest.at(asset["path"].text)["guid"].text);
}

TEST(RealGame, OnSqlite) {
  SKIP_WITHOUT_SHARED();
  const RepositoryServer server;
  PlayTheStory(server.url(), [] {});
}

TEST(RealGame, OnPostgresWithOneOfTwoServersKilled) {
  SKIP_WITHOUT_SHARED();
  const Postgres postgres;
  const Sandbox files;
  const std::string flags = "--store " + files.root().string() + " --database " + postgres.url();
  RepositoryServer first(flags);
  const RepositoryServer second(flags);
  PlayTheStory(first.url() + "," + second.url(), [&] { first.Stop(SIGKILL); });
}

}  // namespace
}  // namespace databuild::testing
