#include <random>

#include "formats/manifest.h"
#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Live : public Served {
 protected:
  std::vector<std::string> ManifestPaths() const {
    std::vector<std::string> paths;
    const Result<ManifestRoot> root = DecodeManifestRoot(Get("/manifest").out);
    for (const ManifestType& type : root->types) {
      const auto entries = DecodeManifestShard(Get("/blobs/" + type.shards.at(0).digest.Hex()).out);
      for (const ManifestEntry& entry : *entries) paths.push_back(entry.path);
    }
    return paths;
  }
  /// Waits for them to be as many as `count`.
  std::vector<std::string> Errors(size_t count) const {
    Json state = State();
    for (int look = 0; look < 20 && state["diagnostics"].items.size() != count; ++look)
      state = JsonOf(Get("/status?wait=3&after=" + state["version"].text));
    return Built{{}, state}.Diagnostics();
  }
};

TEST_F(Live, BuildsWhatIsAskedForAndWhatThatNames) {
  Start();
  EXPECT_EQ(Get("/assets/SWORD.item.json").out, Fresh("sword.item.json"));
  EXPECT_EQ(State()["compiled"].AsInt(), 2);
  EXPECT_THAT(ManifestPaths(), ElementsAre("ui/icon.png", "sword.item.json"));
  const Outcome missing = Get("/assets/ui/spere.png");
  EXPECT_EQ(missing.status, 404);
  EXPECT_THAT(missing.out, HasSubstr("did you mean 'ui/spare.png'?"));
  EXPECT_EQ(Get("/assets/../databuild.toml", "--path-as-is").status, 404);
  EXPECT_THAT(Build(), Compiles({"ui/spare.png"}));
}

TEST_F(Live, ASaveWakesAWaitingClient) {
  Start();
  Get("/assets/sword.item.json");
  const std::string before = State()["manifest"].text;
  EXPECT_EQ(Get("/manifest?wait=0.1&after=" + before).status, 304);
  SetPower(2);
  const Outcome woken = Get("/manifest?wait=30&after=" + before);
  EXPECT_EQ(woken.status, 200);
  EXPECT_NE(Sha256(woken.out).Hex(), before);
  EXPECT_EQ(State()["compiled"].AsInt(), 3);
}

TEST_F(Live, ABrokenSaveKeepsTheLastGoodAsset) {
  Start();
  const Bytes good = Get("/assets/sword.item.json").out;
  Add("sword.item.json", "{\"power\": ");
  EXPECT_THAT(Errors(1), ElementsAre("sword.item.json:1 json-syntax"));
  EXPECT_EQ(Get("/assets/sword.item.json").out, good);
  EXPECT_THAT(server_.Read("log"), HasSubstr("error[json-syntax]"));

  // The icon stays for as long as the last good sword needs it.
  SetPower(1);
  Delete("ui/icon.png");
  EXPECT_EQ(Get("/assets/sword.item.json").out, good);
  EXPECT_THAT(ManifestPaths(), ElementsAre("ui/icon.png", "sword.item.json"));
  Add("sword.item.json", "{}");
  EXPECT_EQ(Get("/assets/sword.item.json").out, Fresh("sword.item.json"));
  EXPECT_THAT(ManifestPaths(), ElementsAre("sword.item.json"));

  Add("new.png", "not an image");
  EXPECT_EQ(Get("/assets/new.png").status, 422);
}

TEST_F(Live, CleaningSparesWhatTheServerNames) {
  Start();
  const std::string unused = Sha256(Get("/assets/sword.item.json").out).Hex();
  SetPower(2);
  const Bytes good = Get("/assets/sword.item.json").out;
  Add("sword.item.json", "{\"power\": ");
  ASSERT_THAT(Errors(1), ElementsAre("sword.item.json:1 json-syntax"));
  Shell("databuild clean --older-than 0");
  EXPECT_EQ(Get("/blobs/" + unused).status, 404);
  EXPECT_EQ(Get("/blobs/" + Sha256(good).Hex()).out, good);
  EXPECT_THAT(ManifestPaths(), ElementsAre("ui/icon.png", "sword.item.json"));

  server_.Stop(SIGKILL);
  EXPECT_GT(Invoke("clean --older-than 0").Count("freed"), 0);
  EXPECT_EQ(Shell("ls .databuild/cache/live").out, "");
}

TEST_F(Live, KeepsTheCacheWithinItsLimit) {
  Configure("[build]\ncache_mib = 2\n");
  Start();
  Bytes movie;
  for (char version = 'a'; version < 'i'; ++version) {
    Add("movie.dat", movie.assign(500'000, version));
    ASSERT_TRUE(Get("/assets/movie.dat").out == movie);
  }
  const Outcome shrunk = Shell(
      "timeout 60 sh -c 'until [ $(du -sb .databuild/cache | cut -f1) -lt 2097152 ]; do sleep 0.1; "
      "done'");
  EXPECT_EQ(shrunk.status, 0);
  EXPECT_TRUE(Get("/assets/movie.dat").out == movie);
}

TEST_F(Live, TheProjectsOwnFilesAreWatchedToo) {
  Start();
  const Bytes good = Get("/assets/ui/icon.png").out;
  Configure("[[rule]\n");
  EXPECT_THAT(Errors(1), ElementsAre("databuild.toml:3 toml-syntax"));
  EXPECT_EQ(Get("/assets/ui/icon.png").out, good);
  Configure("[[rule]]\nmatch = \"ui/**\"\ntexture.mips = false\n");
  EXPECT_THAT(Errors(0), ElementsAre());
  EXPECT_NE(Get("/assets/ui/icon.png").out, good);
  Write("schemas/game.ddl",
        "class ItemData { int64 power; ref<Texture> icon; } asset Item = 0x100 { ItemData; }");
  EXPECT_EQ(Get("/assets/sword.item.json").out, Fresh("sword.item.json"));
}

TEST_F(Live, OutlivesItsState) {
  Start();
  const Bytes icon = Get("/assets/ui/icon.png").out;
  Shell("flock .databuild/lock rm -r .databuild");
  EXPECT_EQ(Get("/assets/ui/icon.png").out, icon);
  EXPECT_THAT(ManifestPaths(), ElementsAre("ui/icon.png"));
}

TEST_F(Live, BlobsHaveRangesAndETags) {
  Bytes movie(9 << 20, '\0');
  std::mt19937 random(1);
  for (char& byte : movie) byte = static_cast<char>(random());
  Start();
  for (const Bytes& bytes : {movie, movie.substr(0, 5000)}) {
    Add("movie.dat", bytes);
    ASSERT_TRUE(Get("/assets/movie.dat").out == bytes);
    const std::string digest = Sha256(bytes).Hex();
    const std::string blob = fmt::format("/blobs/{0:.2}/{0}", digest);
    const size_t middle = bytes.size() / 9;
    const Outcome part = Get(blob, fmt::format("-r {}-{}", middle - 10, middle + 9));
    EXPECT_EQ(part.status, 206);
    EXPECT_EQ(part.out, bytes.substr(middle - 10, 20));
    EXPECT_EQ(Get(blob, "-r -7").out, bytes.substr(bytes.size() - 7));
    EXPECT_EQ(Get(blob, fmt::format("-r {}-99999999", bytes.size() - 3)).out,
              bytes.substr(bytes.size() - 3));
    EXPECT_EQ(Get(blob, "-r 99999999-").status, 416);
    EXPECT_EQ(Get(blob, "-H 'If-None-Match: \"" + digest + "\"'").status, 304);
  }
  EXPECT_EQ(Get("/blobs/" + Sha256("absent").Hex()).status, 404);
  EXPECT_EQ(Shell(fmt::format("curl -s -o a -o b -w '%{{num_connects}}' {0}/status {0}/status",
                              server_.url()))
                .out,
            "10");
}

TEST_F(Live, ReadsThroughToTheFarmAndBuildsWhenThatIsGone) {
  Server farm;
  farm.Start("databuild-worker --listen 127.0.0.1:0 --store store");
  ASSERT_EQ(Build("--publish" + farm.Flag()).status, 0);
  const Bytes icon = Cat("ui/icon.png");
  const Bytes sword = Cat("sword.item.json");
  Shell("rm -r .databuild");
  Start("serve --compiledpull" + farm.Flag());
  EXPECT_EQ(Get("/assets/sword.item.json").out, sword);
  EXPECT_EQ(State()["compiled"].AsInt(), 0);
  farm.Stop(SIGKILL);
  EXPECT_EQ(Get("/assets/ui/icon.png").out, icon);
  EXPECT_EQ(State()["compiled"].AsInt(), 1);
}

TEST_F(Live, RefusesOtherHostsOriginsAndTokens) {
  Start();
  EXPECT_EQ(Get("/status", "-H 'Host: studio.test'").status, 403);
  EXPECT_EQ(Get("/status", "-H 'Origin: http://studio.test'").status, 403);
  EXPECT_EQ(Get("/status", "-H 'Origin: " + server_.url() + "'").status, 200);
  EXPECT_EQ(Get("/build", "-d {}").status, 400);
  EXPECT_EQ(Get("/build", Posting("[")).status, 400);
  Write("../large", Bytes(5 << 20, ' '));
  EXPECT_EQ(Get("/build", "-H 'Content-Type: application/json' --data-binary @../large").status,
            413);
  EXPECT_EQ(server_.Stop(SIGTERM), 0);

  EXPECT_THAT(Invoke("serve --listen 0.0.0.0:0").err, HasSubstr("needs a token"));
  Write("../token", "\n");
  EXPECT_THAT(Invoke("serve --listen 127.0.0.1:0 --token-file ../token").err,
              HasSubstr("is empty"));
  Write("../token", "sesame\n");
  Start("serve --token-file ../token");
  EXPECT_EQ(Get("/status").status, 401);
  EXPECT_EQ(Get("/status", "-H 'Authorization: Bearer barley'").status, 401);
  EXPECT_EQ(Get("/status", "-H 'Authorization: Bearer sesame' -H 'Host: studio.test'").status, 200);
  Get("/?token=sesame", "-c ../cookies");
  EXPECT_EQ(Get("/status", "-b ../cookies").status, 200);
}

TEST_F(Live, AssertionsAreGroupedAndDirected) {
  Configure("[[rule]]\nmatch = \"ui/**\"\nowner = \"ui-team\"\n");
  ASSERT_EQ(Shell("git init -q && git add assets && git -c user.name=Ana -c "
                  "user.email=ana@studio.test commit -qm all")
                .status,
            0);
  Start();
  const std::string guid =
      JsonOf(Get("/build", Posting(R"({"assets": ["ui/icon.png"]})")))["assets"]
          .items.at(0)["guid"]
          .text;
  for (const auto& [session, asset] :
       {std::pair("monday", guid), {"monday", "ui/icon.png"}, {"tuesday", guid}}) {
    const std::string report = fmt::format(
        R"({{"session": "{}", "code": "too-dark", "asset": "{}", "message": "it's '; DROP"}})",
        session, asset);
    EXPECT_EQ(Get("/assertions", Posting(report)).status, 200);
  }
  EXPECT_EQ(
      Get("/assertions", Posting(R"({"session": "monday", "code": "x", "asset": "../../etc"})"))
          .status,
      400);
  EXPECT_EQ(JsonOf(Get("/assertions"))["assertions"].items.size(), 2);
  const Json monday = JsonOf(Get("/assertions?session=monday"))["assertions"].items.at(0);
  EXPECT_THAT((std::vector{monday["asset"].text, monday["count"].text, monday["owner"].text,
                           monday["committer"].text, monday["message"].text}),
              ElementsAre("ui/icon.png", "2", "ui-team", "Ana", "it's '; DROP"));
}

}  // namespace
}  // namespace databuild::testing
