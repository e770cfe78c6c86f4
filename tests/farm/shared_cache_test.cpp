#include <fmt/core.h>

#include <csignal>

#include "core/digest.h"
#include "tests/farm/servers.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

constexpr const char* kTargets = "[targets.desktop]\n[targets.mobile]\ntexture = \"astc\"\n";

// This is a fresh checkout of what `ci_` has published.
class CompiledPull : public ::testing::Test, public TestProject {
 protected:
  void SetUp() override {
    AddEveryKind(ci_);
    AddEveryKind(*this);
    Configure(kTargets);
    published_ = ci_.Build("--publish" + worker_.Flag());
    ASSERT_EQ(published_.status, 0) << published_.err;
  }

  Built Pull(const std::string& flags = "") {
    return Build("--compiledpull " + flags + worker_.Flag());
  }
  std::string Miss(const std::string& path, const std::string& flags = "") {
    return Invoke("explain " + path + " " + flags).report["shared_cache"].text;
  }
  std::string OnFarm(const std::string& path) {
    return worker_.BlobPath(ci_.Manifest().at(path)["digest"].text);
  }
  void MakePointer(const std::string& path) {
    const Bytes bytes = Read("assets/" + path);
    Add(path, fmt::format("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
                          Sha256(bytes).Hex(), bytes.size()));
  }
  void ExpectSameFiles(const std::string& command, const std::string& folder) {
    EXPECT_EQ(ci_.Shell("databuild " + command).status, 0);
    const Outcome ours = Shell("databuild " + command);
    EXPECT_EQ(ours.status, 0) << ours.err;
    EXPECT_EQ(Sandbox::Run({"diff", "-r", folder, (ci_.root() / folder).string()}).status, 0);
  }

  Worker worker_;
  TestProject ci_{kTargets};
  Built published_;
};

TEST_F(CompiledPull, CompilesNothingAndDownloadsBytesOnlyWhenTheyAreNeeded) {
  const Built pulled = Pull();
  EXPECT_THAT(pulled, CompilesNothing());
  EXPECT_EQ(pulled.Manifests(), published_.Manifests());
  EXPECT_EQ(pulled.Count("pulled"), published_.Count("published"));
  EXPECT_EQ(worker_.Count("hits"), 3) << "the entry, the root and one shard";
  EXPECT_EQ(Miss("0.png"), "hit");
  EXPECT_THAT(Build(), CompilesNothing());

  for (int time = 0; time < 2; ++time) EXPECT_EQ(Cat("0.png"), ci_.Cat("0.png"));
  EXPECT_EQ(worker_.Count("hits"), 4);
  ExpectSameFiles("export out", "out");
}

TEST_F(CompiledPull, BundlesPackagesAndBudgetsFetchWhatTheyRead) {
  for (const TestProject* project : std::vector<const TestProject*>{&ci_, this}) {
    project->Add("all.package.json", R"({"roots": ["**"]})");
    project->Configure(std::string(kTargets) + "[[budget]]\npackage = \"all\"\nmax = \"1GiB\"\n");
  }
  ASSERT_EQ(ci_.Build("--publish --environment all" + worker_.Flag()).status, 0);
  const Built pulled = Pull("--environment shipping");
  EXPECT_THAT(pulled, CompilesNothing());
  EXPECT_EQ(pulled.Count("fetched"), 1);
  EXPECT_THAT(Shell("databuild package show all").out, HasSubstr("movie.dat"));
  ExpectSameFiles("--bundle --environment shipping --out dist", "dist");
}

TEST_F(CompiledPull, FetchPreparesForOfflineWork) {
  EXPECT_THAT(Invoke("fetch" + worker_.Flag()), CompilesNothing());
  worker_.Stop(SIGKILL);
  EXPECT_EQ(Shell("databuild export ../offline").err, "");
  ExpectSameFiles("export out", "out");
}

TEST_F(CompiledPull, OnlyAPublishWrites) {
  Add("0.png", Png(50, 16));
  const int64_t received = worker_.Count("blobs_received");
  EXPECT_THAT(Pull(), Compiles({"0.png"}));
  EXPECT_EQ(worker_.Count("blobs_received"), received);
  EXPECT_THAT(CleanBuild("--compiledpull" + worker_.Flag()), Compiles({"0.png"}));
}

TEST_F(CompiledPull, APullFetchesOnlyTheShardsThatChanged) {
  for (const TestProject* project : std::vector<const TestProject*>{&ci_, this}) {
    for (int i = 0; i < 3000; ++i) project->Add(fmt::format("many/{}.txt", i), std::to_string(i));
  }
  ci_.Build("--publish" + worker_.Flag());
  int64_t hits = worker_.Count("hits");
  EXPECT_THAT(Pull(), CompilesNothing());
  EXPECT_EQ(worker_.Count("hits") - hits, 2 + 16);
  ci_.Add("many/1.txt", "new");
  Add("many/1.txt", "new");
  ci_.Build("--publish" + worker_.Flag());
  hits = worker_.Count("hits");
  EXPECT_THAT(Pull(), CompilesNothing());
  EXPECT_LE(worker_.Count("hits") - hits, 2 + 2) << "the result's shard, and the outline's";
}

TEST_F(CompiledPull, AnEvictedOrCorruptBlobIsRebuilt) {
  Pull();
  worker_.Shell(fmt::format("rm {} {}", OnFarm("0.png"), OnFarm("water.frag")));
  for (const char* path : {"1.png", "movie.dat"}) {
    Bytes bytes = worker_.Read(OnFarm(path));
    bytes.back() ^= 1;
    worker_.Write(OnFarm(path), bytes);
  }
  EXPECT_EQ(Cat("0.png"), ci_.Cat("0.png"));
  EXPECT_THAT(Miss("0.png"), HasSubstr("could not give the bytes"));
  const Built bundled = Build("--bundle");
  EXPECT_THAT(bundled, Compiles({"1.png", "movie.dat", "water.frag"}));
  EXPECT_EQ(bundled.Manifests(), published_.Manifests());
  ExpectSameFiles("export out", "out");
}

TEST_F(CompiledPull, AnEvictedBlobThatOneBuildLeavesOutIsInTheNext) {
  Pull();
  worker_.Shell("rm " + OnFarm("0.png"));
  Shell("databuild --compile 1.png --bundle");
  EXPECT_EQ(Build().Manifests(), published_.Manifests());
}

TEST_F(CompiledPull, BytesCorruptedOnTheWayAreNotUsed) {
  Pull();
  const Proxy proxy(worker_, "corrupt KTX");
  const Outcome printed = Shell("databuild cat 0.png" + proxy.Flag());
  EXPECT_EQ(printed.out, ci_.Cat("0.png"));
  EXPECT_THAT(printed.err, HasSubstr("warning[farm-damaged]"));
  const Proxy streams(worker_, "corrupt a");
  EXPECT_TRUE(Shell("databuild cat movie.dat" + streams.Flag()).out == Read("assets/movie.dat"));
}

TEST_F(CompiledPull, AnEvictedIndexIsAMissAndAPublishHealsIt) {
  worker_.Shell("rm -r store/cas/*");
  const Built built = CleanBuild("--compiledpull" + worker_.Flag());
  EXPECT_EQ(built.Count("compiled"), published_.Count("compiled"));
  EXPECT_EQ(built.Manifests(), published_.Manifests());
  ci_.Build("--publish" + worker_.Flag());
  EXPECT_THAT(Pull(), CompilesNothing());
  worker_.Shell("rm " + OnFarm("0.png"));
  EXPECT_THAT(Pull("--publish"), Compiles({"0.png"})) << "and downloads no other";
  EXPECT_TRUE(worker_.Exists(OnFarm("0.png")));
}

TEST_F(CompiledPull, NeedsNoSourceUntilTheFarmFailsToo) {
  for (const char* path : {"0.png", "hero.gltf", "hero.bin", "step.wav"}) MakePointer(path);
  EXPECT_EQ(Pull().Manifests(), published_.Manifests());
  Add("0.png", Png(0, 16));
  EXPECT_EQ(Pull("--targetplatform mobile").Manifests(),
            ci_.Build("--targetplatform mobile").Manifests())
      << "the embedded image comes from the farm";
  worker_.Stop(SIGKILL);
  const Built bundled = Build("--bundle");
  EXPECT_EQ(bundled.status, 1);
  EXPECT_THAT(bundled.Diagnostics(),
              UnorderedElementsAre("hero.gltf:1 lfs-pointer", "step.wav:1 lfs-pointer",
                                   ":1 farm-unavailable"));
  worker_.Launch();
  EXPECT_EQ(Pull("--bundle").Manifests(), published_.Manifests());
}

TEST_F(CompiledPull, AFarmThatIsDownCostsAWarningAndFailsAPublish) {
  worker_.Stop(SIGKILL);
  const Built built = Pull("--strict");
  EXPECT_EQ(built.status, 0);
  EXPECT_EQ(built.Manifests(), published_.Manifests());
  EXPECT_THAT(Codes(built), ElementsAre("farm-unavailable"));
  EXPECT_EQ(Miss("0.png"), "missed, as the farm could not be used");
  EXPECT_THAT(Codes(Pull("--publish")), ElementsAre("farm-unavailable", "publish-failed"));
}

TEST_F(CompiledPull, ExplainSaysWhyItMissed) {
  Add("0.png", Png(50, 16));
  Add("1.png.meta", "texture.mips = false\n");
  Add("fog.glsl", "const float kFog = 0.75;\n");
  Add("new.png", Png(51));
  EXPECT_THAT(Pull("--targetplatform all").status, 0);
  EXPECT_EQ(Miss("0.png"), "missed, as its file differs from the published one");
  EXPECT_EQ(Miss("1.png"), "missed, as its settings differ from the published ones");
  EXPECT_THAT(Miss("water.frag"), HasSubstr("a file that it includes differs"));
  EXPECT_EQ(Miss("new.png"), "missed, as no published build has this asset");
  EXPECT_THAT(Miss("2.png", "--targetplatform mobile"),
              AllOf(HasSubstr("this configuration"), HasSubstr("astc")));
  Configure("name = \"sequel\"\n");
  Add("0.png", Png(52, 16));
  Pull();
  EXPECT_THAT(Miss("0.png"), HasSubstr("nothing is published for the project 'sequel' on 'main'"));
}

TEST_F(CompiledPull, ABranchFallsBackOnMainAndPublishesAddUp) {
  ci_.Build("--publish --targetplatform mobile" + worker_.Flag());
  ci_.Shell("git init -q -b feature");
  ci_.Add("0.png", Png(50, 16));
  ci_.Build("--publish" + worker_.Flag());
  Shell("git init -q -b other");
  EXPECT_THAT(Pull("--targetplatform all"), CompilesNothing());
  Add("0.png", Png(50, 16));
  EXPECT_THAT(CleanBuild("--compiledpull" + worker_.Flag()), Compiles({"0.png"}));
  Shell("git checkout -q -b feature");
  EXPECT_THAT(Pull(), CompilesNothing());
}

TEST_F(CompiledPull, ResultsLastSixtyDaysAndReservedBuildsForGood) {
  const auto age_by = [&](int days) {
    worker_.Stop(SIGTERM);
    worker_.Shell(fmt::format("find store -type f -exec touch -d '{} days ago' {{}} +", days));
    worker_.Launch();
  };
  ASSERT_EQ(ci_.Build("--publish --reserve 1.0" + worker_.Flag()).status, 0);
  ci_.Add("0.png", Png(50, 16));
  ci_.Build("--publish" + worker_.Flag());
  age_by(59);
  EXPECT_TRUE(worker_.Exists(OnFarm("0.png")));
  age_by(61);
  EXPECT_FALSE(worker_.Exists(OnFarm("0.png")));
  EXPECT_EQ(worker_.Count("stored_bytes"), worker_.Count("reserved_bytes"));
  EXPECT_THAT(Invoke("fetch --remote-branch reserved:1.0" + worker_.Flag()), CompilesNothing());

  ci_.Add("0.png", "not an image");
  EXPECT_THAT(Codes(ci_.Build("--publish --reserve 1.1" + worker_.Flag())),
              Contains("publish-failed"));
}

TEST_F(CompiledPull, ReservingMendsWhatIsDamagedOnTheWorkerOrFails) {
  const auto damage = [&](const char* path) {
    Bytes bytes = worker_.Read(OnFarm(path));
    bytes.back() ^= 1;
    worker_.Write(OnFarm(path), bytes);
  };
  damage("0.png");
  damage("movie.dat");
  EXPECT_THAT(Codes(ci_.Build("--publish --reserve 1.0" + worker_.Flag())), IsEmpty());
  const Built fetched = Invoke("fetch --remote-branch reserved:1.0" + worker_.Flag());
  EXPECT_THAT(fetched, CompilesNothing());
  EXPECT_THAT(Codes(fetched), IsEmpty());

  // A checkout that has only pulled has no bytes to mend it with.
  Shell("rm -r .databuild");
  damage("1.png");
  const Built failed = Pull("--publish --reserve 1.1");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("the build was not reserved"));
  const Built again = Pull("--publish --reserve 1.1");
  EXPECT_THAT(again, Compiles({"1.png"}));
  EXPECT_THAT(Codes(again), IsEmpty());
}

TEST_F(CompiledPull, OnlyReservingReplacesAReservedBuild) {
  ASSERT_EQ(ci_.Build("--publish --reserve 1.0" + worker_.Flag()).status, 0);
  const int64_t reserved = worker_.Count("reserved_bytes");
  ci_.Delete("movie.dat");
  const Built refused = ci_.Build("--publish --remote-branch reserved:1.0" + worker_.Flag());
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("only --reserve replaces"));

  Worker down;
  down.Stop(SIGKILL);
  const Built partly = ci_.Build("--publish --reserve 1.0" + worker_.Flag() + down.Flag());
  EXPECT_EQ(partly.status, 1) << "the other may hold an earlier 1.0";
  EXPECT_EQ(worker_.Count("reserved_bytes"), reserved);

  ASSERT_EQ(ci_.Build("--publish --reserve 1.0" + worker_.Flag()).status, 0);
  const int64_t replaced = worker_.Count("reserved_bytes");
  EXPECT_LE(replaced, reserved - (5 << 20));
  worker_.Stop(SIGKILL);
  worker_.Launch();
  EXPECT_EQ(worker_.Count("reserved_bytes"), replaced);
}

TEST_F(CompiledPull, TransfersAreCompressedUnlessTheProjectSaysNo) {
  for (const bool compression : {true, false}) {
    const TestProject project;
    project.Configure(fmt::format("[remote]\ncompression = {}\n", compression));
    const Worker worker;
    // One for a batch, and one for a stream.
    project.Add("small.txt", Bytes(900'000, 's'));
    project.Add("large.txt", Bytes(3'000'000, 'l'));
    const Built published = project.Build("--publish" + worker.Flag());
    project.Shell("rm -r .databuild");
    const Built fetched = project.Invoke("fetch" + worker.Flag());
    EXPECT_THAT(fetched, CompilesNothing());
    EXPECT_TRUE(project.Cat("large.txt") == Bytes(3'000'000, 'l'));
    for (const Json* bytes : {&published.report["remote"]["uploaded_bytes"],
                              &fetched.report["remote"]["downloaded_bytes"]})
      EXPECT_EQ(bytes->AsInt().value_or(-1) / 100'000, compression ? 0 : 39);
  }
}

TEST_F(CompiledPull, EveryCacheGetsAPublishAndAnyServesIt) {
  Worker second;
  ci_.Build("--publish" + worker_.Flag() + second.Flag());
  worker_.Shell("rm " + OnFarm("0.png"));
  Configure(
      fmt::format("{}[remote]\nurl = [\"{}\", \"{}\"]\n", kTargets, worker_.url(), second.url()));
  const Built fetched = Invoke("fetch");
  EXPECT_THAT(fetched, CompilesNothing());
  EXPECT_THAT(Codes(fetched), IsEmpty());
}

}  // namespace
}  // namespace databuild::testing
