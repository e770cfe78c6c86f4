#include "core/digest.h"
#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;

class Playtest : public Served {
 protected:
  Playtest() {
    Write("bin/game", "#!/bin/sh\necho playing\n");
    Write("bin/lib/engine.so", "engine");
    Write("srv/server", "server");
    Shell("chmod +x bin/game");
  }

  const ReservedPort port_;
  const std::string group_ = fmt::format(" --group 127.255.255.255:{} ", port_.number());
  const std::string carry_ = " --carry client=bin --carry server=srv ";
  TestProject guest_;
};

TEST_F(Playtest, AGuestFindsItAndTakesOnlyWhatItAsksFor) {
  Start("playtest host winter" + carry_ + group_);
  const Bytes sword = Cat("sword.item.json");
  const Json listed = guest_.Invoke("playtest list" + group_).report["playtests"];
  ASSERT_EQ(listed.items.size(), 1);
  EXPECT_EQ(listed.items[0]["url"].text, server_.url());
  EXPECT_EQ(listed.items[0]["manifest"].text, Build().report["manifests"].members.at(0).value.text);

  EXPECT_EQ(
      guest_.Invoke("playtest join winter --with client --out play" + group_).Count("downloaded"),
      2);
  EXPECT_EQ(guest_.Shell("play/client/game").out, "playing\n");
  EXPECT_FALSE(guest_.Exists("play/server"));
  EXPECT_EQ(guest_.Invoke("playtest join " + server_.url() + " --with client,server --out play")
                .Count("downloaded"),
            1);
  EXPECT_THAT(guest_.Invoke("playtest join " + server_.url() + " --with clint").err,
              HasSubstr("did you mean 'client'?"));
  EXPECT_THAT(guest_.Invoke("playtest join wintr" + group_).err,
              HasSubstr("did you mean 'winter'?"));

  // The host works on, and the playtest stays as it was.
  SetPower(2);
  ASSERT_THAT(Build(), Compiles({"sword.item.json"}));
  EXPECT_EQ(Sha256(Get("/manifest").out).Hex(), listed.items[0]["manifest"].text);
  EXPECT_EQ(Get("/blobs/" + Sha256(sword).Hex()).out, sword);
  EXPECT_EQ(Get("/blobs/" + Sha256(Cat("sword.item.json")).Hex()).status, 404);
}

TEST_F(Playtest, APublishedBuildCarriesFoldersToo) {
  server_.Start("databuild-worker --listen 127.0.0.1:0 --store store");
  const std::string settings = "name = \"game\"\n[remote]\nurl = \"" + server_.url() + "\"\n";
  Configure(settings);
  guest_.Configure(settings);
  ASSERT_EQ(Build("--publish --reserve first" + carry_).status, 0);
  Write("srv/server", "newer");
  ASSERT_EQ(Build("--publish" + carry_).status, 0);
  for (const auto& [build, bytes] : {std::pair("main", "newer"), {"first", "server"}}) {
    EXPECT_EQ(guest_.Invoke(fmt::format("playtest get {} --with server --out play", build))
                  .Count("downloaded"),
              1);
    EXPECT_EQ(guest_.Read("play/server/server"), bytes);
  }
  EXPECT_FALSE(guest_.Exists("play/client"));
  Write("bin/winter.key", "secret");
  EXPECT_THAT(Build("--publish" + carry_).err, HasSubstr("a key must not travel"));
}

}  // namespace
}  // namespace databuild::testing
