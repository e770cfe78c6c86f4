#include <atomic>
#include <mutex>
#include <thread>

#include "core/digest.h"
#include "tests/client/game.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using LiveClient = Played;

TEST_F(LiveClient, LoadsByPathInAnyCaseAndByGuid) {
  Add("Épée.bin", "steel");
  Game game(Serve());
  const Got sword = game.Load("/ui/..\\SWORD.item.json");
  ASSERT_THAT(sword.Paths(), ElementsAre("sword.item.json")) << sword.error;
  EXPECT_EQ(sword.assets.at("sword.item.json"), Fresh("sword.item.json"));
  EXPECT_EQ(sword.manifest, Ask("/status")["manifest"].text);
  EXPECT_EQ(game.Load({.guid = sword.references.at("sword.item.json").at(0)}).assets["ui/icon.png"],
            Fresh("ui/icon.png"));
  EXPECT_EQ(game.Load("éPÉE.bin").assets["Épée.bin"], "steel");

  const Got missing = game.Load("ui/spere.png");
  EXPECT_EQ(missing.status, DATABUILD_NOT_FOUND);
  EXPECT_THAT(missing.error, HasSubstr("did you mean 'ui/spare.png'?"));
  EXPECT_EQ(game.Load({.guid = 12345}).status, DATABUILD_NOT_FOUND);
  EXPECT_EQ(game.Load({.package = "legs"}).status, DATABUILD_NOT_FOUND);
  EXPECT_EQ(game.Start({.path = "../databuild.toml"}), 0);
  EXPECT_EQ(game.Start({.path = "sword.item.json", .package = "arms"}), 0);
  EXPECT_THAT(databuild_last_error(), HasSubstr("one thing to load"));
}

TEST_F(LiveClient, OnePackageOfAHundredIsAllThatIsBuiltAndDownloaded) {
  for (int level = 0; level < 100; ++level) {
    Add(fmt::format("{0}/level{0}.package.json", level), R"({"roots": ["*.item.json"]})");
    Add(fmt::format("{}/icon.png", level), Png(100 + level));
    for (int item = 0; item < 2; ++item)
      Add(fmt::format("{}/{}.item.json", level, item),
          fmt::format(R"({{"power": {}, "icon": "icon.png"}})", level * 2 + item));
  }
  Game game(Serve(), In("archive"));
  EXPECT_THAT(game.Load({.package = "level42"}).Paths(),
              ElementsAre("42/0.item.json", "42/1.item.json", "42/icon.png"));
  EXPECT_EQ(Ask("/status")["compiled"].AsInt(), 3);
  // And a shard for each of the two types.
  EXPECT_EQ(game.Counters().blobs_downloaded, 5);
  EXPECT_EQ(Shell("find archive -type f | wc -l").out, "5\n");
  const std::vector<std::string> packages = game.Packages();
  EXPECT_THAT(packages, ::testing::Contains("level42 present"));
  EXPECT_THAT(packages, ::testing::Contains(::testing::EndsWith(" absent")).Times(101));
  EXPECT_EQ(Ask("/status")["compiled"].AsInt(), 3);

  Game again(server_.url(), In("archive"));
  EXPECT_EQ(again.Load({.package = "level42"}).assets.size(), 3);
  EXPECT_EQ(again.Counters().bytes_downloaded, 0);
  EXPECT_EQ(again.Counters().archive_hits, 5);
}

TEST_F(LiveClient, APackageIsAbsentThenPartialThenPresent) {
  Game game(Serve(), In("archive"));
  EXPECT_THAT(game.Packages(), ElementsAre("arms absent", "extra absent"));
  game.Load("sword.item.json");
  EXPECT_THAT(game.Packages(), ElementsAre("arms partial", "extra absent"));
  game.Load("ui/icon.png");
  EXPECT_THAT(game.Packages(), ElementsAre("arms present", "extra absent"));
}

TEST_F(LiveClient, ASaveReloadsOnlyWhatChangedOrJoined) {
  Game game(Serve(), In("archive"));
  const Got first = game.Load({.package = "arms"});
  game.Load({.path = "sword.item.json", .once = 1});
  databuild_cancel(game.client(), game.Load("sword.item.json").load);
  const uint64_t before = game.Counters().blobs_downloaded;
  SetPower(2);
  const Got second = game.Next();
  EXPECT_TRUE(second.reloaded);
  EXPECT_EQ(second.load, first.load);
  EXPECT_NE(second.manifest, first.manifest);
  ASSERT_THAT(second.Paths(), ElementsAre("sword.item.json"));
  EXPECT_EQ(second.assets.at("sword.item.json"), Fresh("sword.item.json"));
  EXPECT_EQ(game.Counters().blobs_downloaded - before, 2) << "the asset, and its shard";

  Save("sword.item.json", R"({"icon": "ui/spare.png"})");
  EXPECT_THAT(game.Next().Paths(), ElementsAre("sword.item.json", "ui/spare.png"));
  Save("ui/spare.png", Png(3));
  EXPECT_THAT(game.Next().Paths(), ElementsAre("ui/spare.png"));
}

TEST_F(LiveClient, ASnapshotKeepsItsAssetsThroughASave) {
  Game game(Serve());
  const Got old = game.Load("sword.item.json");
  databuild_snapshot* const first = databuild_snapshot_take(game.client());
  databuild_snapshot* const snapshot = databuild_snapshot_copy(first);
  databuild_snapshot_free(first);
  EXPECT_EQ(databuild_snapshot_digest(snapshot), old.manifest);
  SetPower(2);
  const Got saved = game.Next();

  const Got pinned = game.Load({.path = "sword.item.json", .snapshot = snapshot});
  EXPECT_EQ(pinned.manifest, old.manifest);
  EXPECT_EQ(pinned.assets, old.assets);
  EXPECT_EQ(game.Next().assets, saved.assets);
  EXPECT_EQ(game.Load({.path = "ui/spare.png", .snapshot = snapshot}).status, DATABUILD_NOT_FOUND);
  databuild_snapshot_free(snapshot);
}

TEST_F(LiveClient, AnAssetThatFailsArrivesOnceItIsMended) {
  Save("sword.item.json", "{\n\"power\": ");
  Game game(Serve());
  const Got broken = game.Load({.path = "sword.item.json", .with_references = 1});
  EXPECT_EQ(broken.status, DATABUILD_FAILED);
  EXPECT_THAT(broken.error, HasSubstr("sword.item.json:2:"));
  EXPECT_THAT(broken.assets, IsEmpty());
  SetPower(1);
  EXPECT_THAT(game.Next().Paths(), ElementsAre("sword.item.json", "ui/icon.png"));
}

TEST_F(LiveClient, ReloadsGoOnAfterTheServerRestarts) {
  Game game(Serve());
  game.Load({.package = "arms"});
  server_.Stop(SIGKILL);
  SetPower(2);
  Serve();
  EXPECT_EQ(game.Next().assets["sword.item.json"], Fresh("sword.item.json"));
  Save("ui/icon.png", Png(3));
  EXPECT_THAT(game.Next().Paths(), ElementsAre("ui/icon.png"));

  server_.Stop(SIGTERM);
  game.Start({.path = "ui/spare.png"});
  Serve();
  EXPECT_THAT(game.Next().Paths(), ElementsAre("ui/spare.png"));
}

TEST_F(LiveClient, FiftyClientsSeeOnlyWholeManifestsDuringEdits) {
  constexpr int kClients = 50;
  constexpr int kEdits = 20;
  constexpr int kHeirs = 6;
  // Each version names a texture that none has before, so a torn manifest would lack it.
  const auto edit = [&](int version) {
    Save("base.item.json",
         fmt::format(R"({{"name": "version {0:02}", "icon": "/icons/{0}.png"}})", version));
  };
  for (int version = 0; version <= kEdits; ++version)
    Add(fmt::format("icons/{}.png", version), Png(10 + version));
  for (int heir = 0; heir < kHeirs; ++heir)
    Add(fmt::format("heirs/{}.item.json", heir),
        fmt::format(R"({{"$base": "/base.item.json", "power": {}}})", heir));
  Add("family.package.json", R"({"roots": ["base.item.json", "heirs/*"]})");
  edit(0);
  const std::string url = Serve();

  std::mutex mutex;
  std::map<std::string, int> version_in_manifest;
  std::atomic<int> newest = -1;
  std::atomic<int> started = 0;
  const auto check = [&](const Got& got, const std::string& manifest) {
    std::set<int> versions;
    for (const auto& [path, bytes] : got.assets) {
      if (!path.ends_with(".item.json")) continue;
      const int version = std::stoi(bytes.substr(bytes.find("version ") + 8, 2));
      versions.insert(version);
      EXPECT_THAT(got.references.at(path),
                  ElementsAre(got.guids.at(fmt::format("icons/{}.png", version))));
    }
    if (versions.size() != 1 || got.assets.size() != kHeirs + 2)
      throw std::runtime_error("a torn result: " + got.error +
                               ::testing::PrintToString(got.Paths()));
    const std::lock_guard lock(mutex);
    EXPECT_EQ(version_in_manifest.emplace(manifest, *versions.begin()).first->second,
              *versions.begin());
    newest = std::max(newest.load(), *versions.begin());
    return *versions.begin();
  };
  const auto play = [&](int number) {
    // Half share an archive.
    Game game(url, In(fmt::format("archive{}", number % 2 * number)), {.threads = 2});
    ++started;
    const uint64_t held = game.Start({.package = "family"});
    for (int version = -1; version < kEdits;) {
      const Got got = game.Next();
      const int seen = check(got, got.manifest);
      if (got.load != held) continue;
      EXPECT_GT(seen, std::exchange(version, seen));
      game.Start({.package = "family", .once = 1});
    }
  };
  std::vector<std::jthread> players;
  players.reserve(kClients);
  for (int number = 0; number < kClients; ++number) {
    players.emplace_back([&, number] { EXPECT_NO_THROW(play(number)); });
  }
  WaitUntil([&] { return started == kClients || HasFailure(); });
  for (int version = 1; version <= kEdits; ++version) {
    WaitUntil([&] { return newest == version - 1 || HasFailure(); });
    edit(version);
  }
  players.clear();
  EXPECT_GT(version_in_manifest.size(), kEdits);
}

TEST_F(LiveClient, AssertionsAndLoadTimesReachTheServer) {
  Game game(Serve(), "", {.session = "tuesday"});
  const Got arms = game.Load({.package = "arms"});
  databuild_assert(game.client(), "too-weak", "sword.item.json", "power is 1");
  databuild_assert(game.client(), "too-weak",
                   fmt::format("0x{:016x}", arms.guids.at("sword.item.json")).c_str(), "again");
  ASSERT_EQ(databuild_flush(game.client(), -1), DATABUILD_OK) << databuild_last_error();
  const Json logged = Ask("/assertions?session=tuesday")["assertions"];
  ASSERT_EQ(logged.items.size(), 1);
  EXPECT_EQ(logged.items[0]["asset"].text, "sword.item.json");
  EXPECT_EQ(logged.items[0]["count"].AsInt(), 2);
  EXPECT_THAT(Shell("cat .databuild/load-times/*").out,
              ::testing::AllOf(HasSubstr(arms.manifest), HasSubstr("\"arms\"")));

  databuild_assert(game.client(), "", "sword.item.json", "no code");
  EXPECT_EQ(databuild_flush(game.client(), -1), DATABUILD_INVALID);

  server_.Stop(SIGKILL);
  for (int frame = 0; frame < 5000; ++frame) databuild_assert(game.client(), "late", "a.png", "");
  EXPECT_EQ(databuild_flush(game.client(), 0), DATABUILD_UNAVAILABLE);
}

TEST_F(LiveClient, NeedsTheServersToken) {
  Write("token", "a-long-enough-secret-for-the-team");
  const std::string url = Serve("serve --token-file " + In("token"));
  const databuild_options wrong{.source = url.c_str(), .token = "guess"};
  databuild_client* client = nullptr;
  EXPECT_EQ(databuild_open(&wrong, &client), DATABUILD_DENIED);
  EXPECT_EQ(client, nullptr);
  EXPECT_EQ(Game(url, "", {.token = Read("token").c_str()}).Load("ui/icon.png").status,
            DATABUILD_OK);
}

/// Behind faulty_http_proxy.py, with every asset already in the manifest.
class FaultyLink : public Played {
 protected:
  std::string Proxy(const std::string& fault) {
    Add("big.bin", big_);
    Game(Serve()).Load("big.bin");
    Game(server_.url()).Load({.package = "arms"});
    Game(server_.url()).Load({.package = "extra"});
    proxy_.Start(fmt::format("python3 {} {} {} {}",
                             (SourceFolder() / "tests/client/faulty_http_proxy.py").string(),
                             port_.number(), Sha256(big_).Hex(), fault));
    return proxy_.url();
  }
  /// Until the proxy holds the request back.
  uint64_t StartBig(Game& game) const {
    const uint64_t load = game.Start({.path = "big.bin"});
    WaitUntil([&] { return proxy_.Exists("holding"); });
    return load;
  }

  const Bytes big_ = Png(7, 300);
  Server proxy_;
};

TEST_F(FaultyLink, ACutDownloadGoesOnFromWhereItStopped) {
  Game game(Proxy("cut 50000"));
  EXPECT_TRUE(game.Load("big.bin").assets["big.bin"] == big_);
  EXPECT_EQ(game.Counters().retries, big_.size() / 50000);
  EXPECT_LT(game.Counters().bytes_downloaded, big_.size() + 1000);
}

TEST_F(FaultyLink, WrongBytesAreFetchedAgainOrReported) {
  Game game(Proxy("corrupt 4"), In("archive"));
  const Got wrong = game.Load("big.bin");
  EXPECT_EQ(wrong.status, DATABUILD_DAMAGED);
  EXPECT_THAT(wrong.assets, IsEmpty());
  EXPECT_EQ(Shell("find archive -name " + Sha256(big_).Hex()).out, "");
  EXPECT_TRUE(game.Load("big.bin").assets["big.bin"] == big_);
}

TEST_F(FaultyLink, ASilentServerIsReported) {
  Game game(Proxy("hold 0"), "", {.timeout_ms = 3000});
  EXPECT_EQ(game.Load("big.bin").status, DATABUILD_UNAVAILABLE);
  EXPECT_EQ(game.Load("ui/icon.png").status, DATABUILD_OK);
}

TEST_F(FaultyLink, TheHighestPriorityGoesFirst) {
  Game game(Proxy("hold 0"), "", {.threads = 1});
  game.Load({.package = "arms"});
  const uint64_t big = StartBig(game);
  const uint64_t low = game.Start({.path = "ui/icon.png", .priority = -5});
  const uint64_t plain = game.Start({.path = "ui/spare.png"});
  const uint64_t raised = game.Start({.path = "sword.item.json", .priority = -9});
  const uint64_t high = game.Start({.path = "ui/icon.png", .priority = 5});
  databuild_set_priority(game.client(), raised, 3);
  proxy_.Write("go", "");
  for (const uint64_t load : {big, high, raised, plain, low}) EXPECT_EQ(game.Next().load, load);
}

TEST_F(FaultyLink, CancellingEndsADownloadAndAQueuedLoad) {
  Game game(Proxy("hold 0"), In("archive"), {.threads = 1});
  const uint64_t big = StartBig(game);
  databuild_cancel(game.client(), game.Start({.path = "ui/spare.png"}));
  databuild_cancel(game.client(), big);
  // The one thread is free again, though the proxy never answers.
  EXPECT_THAT(game.Load("ui/icon.png").Paths(), ElementsAre("ui/icon.png"));
  EXPECT_EQ(databuild_poll(game.client(), 0), 0);
  EXPECT_THAT(game.Packages(), ElementsAre("arms partial", "extra absent"));
}

TEST_F(LiveClient, ADamagedArchiveIsMended) {
  const Got first = Game(Serve(), In("archive")).Load({.package = "arms"});
  // As a power cut, and a process that was killed while it wrote, would leave it.
  Shell(R"(for blob in archive/blobs/*/*; do
    printf '????' | dd of=$blob bs=1 seek=9 conv=notrunc; touch ${blob%/*}/.databuild-99999999-1.tmp
  done)");
  Game game(server_.url(), In("archive"));
  EXPECT_EQ(game.Load({.package = "arms"}).assets, first.assets);
  EXPECT_EQ(game.Counters().archive_hits, 0);
  EXPECT_EQ(Shell("find archive -name '*.tmp'").out, "");
  Game again(server_.url(), In("archive"));
  again.Load({.package = "arms"});
  EXPECT_EQ(again.Counters().blobs_downloaded, 0);
}

}  // namespace
}  // namespace databuild::testing
