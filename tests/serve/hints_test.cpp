// Command-line builds beside a server.
#include <random>

#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Hints : public Served {
 protected:
  void SetUp() override {
    Start();
    Get("/assets/sword.item.json");
    ASSERT_EQ(Build().status, 0);
  }
  std::string FoldersOpened(const std::string& flags) const {
    // A leak check cannot run under a tracer.
    return Shell(
               "LSAN_OPTIONS=detect_leaks=0 strace -f -e trace=openat -o ../trace databuild "
               "--compile all " +
               flags + " >&2; grep O_DIRECTORY ../trace")
        .out;
  }
};

TEST_F(Hints, ABuildListsOnlyTheFoldersThatChanged) {
  SetPower(2);
  EXPECT_THAT(FoldersOpened(""), Not(HasSubstr("assets/ui")));
  EXPECT_EQ(Cat("sword.item.json"), Fresh("sword.item.json"));
  EXPECT_THAT(FoldersOpened("--no-server"), HasSubstr("assets/ui"));
}

TEST_F(Hints, ABuildNeverDependsOnTheServer) {
  // With the lock held, so that the server does not stop while it has it.
  Shell(fmt::format("flock .databuild/lock kill -STOP {}", server_.id()));
  SetPower(2);
  EXPECT_THAT(Build(), Compiles({"sword.item.json"}));
  server_.Stop(SIGKILL);
  SetPower(3);
  EXPECT_THAT(Build(), Compiles({"sword.item.json"}));
}

TEST_F(Hints, AnOverflowCausesARescan) {
  Shell(fmt::format(R"script(flock .databuild/lock kill -STOP {}; cd assets
    seq "$(cat /proc/sys/fs/inotify/max_queued_events)" | sed 's/.*/.a\n.b/' | xargs touch)script",
                    server_.id()));
  Add("ui/icon.png", Png(9));
  kill(server_.id(), SIGCONT);
  EXPECT_EQ(Get("/assets/ui/icon.png").out, Fresh("ui/icon.png"));
}

TEST_F(Hints, WritesThroughLinksAreSeen) {
  Write("outside.txt", "one");
  for (const char* link :
       {"ln outside.txt assets/ui/note.txt", "ln -sf ../../outside.txt assets/ui/note.txt"}) {
    Shell(link);
    Get("/assets/ui/note.txt");
    Build();
    Shell("sleep 0.05; databuild --compile all; echo more >> outside.txt");
    Build();
    EXPECT_EQ(Cat("ui/note.txt"), Read("outside.txt"));
  }
}

TEST_F(Hints, RandomChangesGiveACleanBuildsManifest) {
  std::mt19937 random(11);
  const auto folder = [&] { return fmt::format("assets/{}/{}", random() % 3, random() % 2); };
  for (int round = 0; round < 25; ++round) {
    std::string script;
    for (int step = 0; step < 3; ++step) {
      const std::vector<std::string> changes = {
          fmt::format("mkdir -p {0} && echo {1} > {0}/{2}.txt", folder(), random(), random() % 3),
          fmt::format("echo {} >> {}/{}.txt", random(), folder(), random() % 3),
          fmt::format("mkdir -p {0} && echo {1} > {0}/.new && mv {0}/.new {0}/0.txt", folder(),
                      random()),
          fmt::format("rm {}/{}.txt", folder(), random() % 3),
          fmt::format("mv {} {}", folder(), folder()),
          fmt::format("mv {}/0.txt {}/1.txt", folder(), folder()),
          fmt::format("echo 'stage = \"future\"' > {}/0.txt.meta", folder()),
          fmt::format("rm -r {}", folder())};
      script += changes[random() % changes.size()] + "\n";
    }
    Shell(script);
    ASSERT_EQ(Build("--environment all").Manifests(), CleanBuild("--environment all").Manifests())
        << script;
  }
}

}  // namespace
}  // namespace databuild::testing
