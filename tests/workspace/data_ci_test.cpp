#include "tests/workspace/studio.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class DataCi : public Studio {
 protected:
  void SetUp() override {
    Studio::SetUp();
    farm_.Start("databuild-worker --listen 127.0.0.1:0 --store store");
    ASSERT_THAT(ci_.Clone(server_.url()), Works());
  }
  void StartInbox() {
    inbox_.Start(fmt::format("/usr/bin/python3 -B {} {} {}",
                             ShellQuote((SourceFolder() / "tests/workspace/inbox.py").string()),
                             smtp_.number(), http_.number()));
  }
  Built RunCi() const {
    return ci_.Do(
        fmt::format("ci --once {} --smtp smtp://127.0.0.1:{} --mail-from ci@studio.test "
                    "--mail-domain studio.test --webhook http://127.0.0.1:{}/",
                    farm_.Flag(), smtp_.number(), http_.number()));
  }
  std::string Received() const { return inbox_.Shell("cat received; rm -f received").out; }

  Server farm_;
  const ReservedPort smtp_;
  const ReservedPort http_;
  Server inbox_;
  Desk ci_{"ci"};
};

TEST_F(DataCi, ANewWorkspaceGetsAManifestAndDownloadsNoFile) {
  ASSERT_THAT(RunCi(), Works());
  const Built built = ben_.Pull("--compiledpull" + farm_.Flag());
  EXPECT_THAT(built, CompilesNothing());
  EXPECT_EQ(built.Count("sources_downloaded"), 0);
  EXPECT_EQ(built.Count("fetched"), 0);
  EXPECT_THAT(ben_.Shell("ls -A assets").out, IsEmpty());
  EXPECT_EQ(built.Manifests(), ana_.CleanBuild().Manifests());

  const Desk alone("cleo");
  ASSERT_THAT(alone.Clone(server_.url()), Works());
  EXPECT_EQ(alone.Pull().Count("sources_downloaded"), 4);
}

TEST_F(DataCi, TheCommittersOfAFailureAreToldOnce) {
  ASSERT_THAT(RunCi(), Works());
  // It compiles, and fails only when shipping is linked.
  ASSERT_THAT(ben_.Do("asset checkout icon.png"), Works());
  ben_.Add("icon.png.meta", "stage = \"development\"\n");
  ASSERT_THAT(ben_.Do("asset commit -m 'Not ready <b>'"), Works());
  ana_.Add("notes.txt", "unrelated");
  ASSERT_THAT(ana_.Do("asset add notes.txt"), Works());
  ASSERT_THAT(ana_.Do("asset commit -m notes"), Works());

  const Built undelivered = RunCi();
  EXPECT_EQ(undelivered.status, 1);
  EXPECT_THAT(undelivered.out, AllOf(HasSubstr("\"commit\": 2"), HasSubstr("\"commit\": 3")));
  EXPECT_THAT(undelivered.err, HasSubstr("not-delivered"));
  StartInbox();
  EXPECT_EQ(RunCi().status, 1);
  EXPECT_THAT(Received(),
              AllOf(HasSubstr("mail ana@studio.test"), HasSubstr("mail ben@studio.test"),
                    HasSubstr("post ana 2 items/sword.item.json"), HasSubstr("Not ready <b>"),
                    HasSubstr("error[stage]"), Not(HasSubstr("commit 3"))));

  ben_.Delete("icon.png.meta");
  ASSERT_THAT(ben_.Do("asset commit -m ready"), Works());
  EXPECT_THAT(RunCi(), Works());
  EXPECT_THAT(Received(), IsEmpty());
}

}  // namespace
}  // namespace databuild::testing
