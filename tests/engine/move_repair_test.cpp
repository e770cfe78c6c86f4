// `databuild mv` after another program has moved the files, and what it cannot rewrite.
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class MoveRepair : public ::testing::Test, public TestProject {
 protected:
  MoveRepair() {
    Add("art/logo.png", Png(1));
    Add("art/spare.png", Png(2));
    Add("ship/a.bin", TriangleBuffer(0));
    Add("ship/a.gltf", Gltf("a.bin", "../art/logo.png"));
  }

  void Commit() const {
    ASSERT_EQ(Shell("git init -q && git add assets && git -c user.name=Ana -c "
                    "user.email=ana@studio.test commit -qm all")
                  .status,
              0);
  }
  void InAssets(const std::string& command) const {
    ASSERT_EQ(Shell("cd assets && " + command).status, 0) << command;
  }
  /// The files that it rewrote.
  std::vector<std::string> Mv(const std::string& words,
                              const std::vector<std::string>& warnings = {}) const {
    const Built moved = Invoke("mv " + words);
    EXPECT_EQ(moved.status, 0) << moved.err;
    for (const std::string& warning : warnings) EXPECT_THAT(moved.err, HasSubstr(warning));
    EXPECT_EQ(moved.err.find("warning") == std::string::npos, warnings.empty()) << moved.err;
    std::vector<std::string> paths;
    for (const Json& path : moved.report["rewritten"].items) paths.push_back(path.text);
    return paths;
  }
  std::string GuidOf(const std::string& path) const { return Manifest().at(path)["guid"].text; }
  std::string Tree() const {
    return Shell("find assets databuild.ids -type f | sort | xargs sha256sum").out;
  }
};

TEST_F(MoveRepair, EndsAsAPlainMoveWould) {
  for (const std::string suffix : {".import", ".uid"}) Add("art/logo.png" + suffix, suffix);
  Add("art/logo.png.meta", "texture.mips = false");
  Add("level.tscn", "res://art/logo.png\n");
  Add("level.tscn.meta", "reference_pattern = 'res://(.+)'");
  Add("game.package.json", R"({"roots": ["ship/*.gltf", "/art/logo.png"]})");
  Commit();
  for (const auto& [from, to] : {std::pair<std::string, std::string>("art/logo.png", "ship/b.png"),
                                 {"art/logo.png", "ship"},
                                 {"ship/a.gltf", "a.gltf"},
                                 {"ship", "art/boat"},
                                 {"ship", "art"},
                                 {"art", "pictures"}}) {
    const std::string words = from + " " + to;
    const auto restore = [&] { Shell("rm -rf assets databuild.ids; git reset -q --hard"); };
    restore();
    const std::vector<std::string> rewritten = Mv(words);
    const std::string plain = Tree();
    restore();
    InAssets("git mv " + words);
    EXPECT_THAT(Mv(words), ::testing::UnorderedElementsAreArray(rewritten)) << words;
    EXPECT_EQ(Tree(), plain) << words;
    EXPECT_THAT(Mv(words), IsEmpty()) << words;
    EXPECT_EQ(Tree(), plain) << words;
  }
}

TEST_F(MoveRepair, FollowsIncludesThatARepairMakesReachable) {
  Add("hut.obj",
      "mtllib art/hut.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
  Add("art/hut.mtl", "newmtl wood\nmap_Kd ../wood.png\n");
  Add("wood.png", Png(3));
  const std::string logo = GuidOf("art/logo.png");
  InAssets("mkdir far && mv art far/off");
  Build();
  EXPECT_THAT(Mv("assets/art assets/far/off"),
              ElementsAre("far/off/hut.mtl", "hut.obj", "ship/a.gltf"));
  EXPECT_THAT(Read("assets/far/off/hut.mtl"), HasSubstr("map_Kd ../../wood.png"));
  const Built built = Build("--strict --frozen");
  EXPECT_EQ(built.status, 0) << built.err;
  EXPECT_EQ(CleanBuild().Manifests(), built.Manifests());
  EXPECT_EQ(GuidOf("far/off/logo.png"), logo);
}

TEST_F(MoveRepair, ReadsAFileAsTheSidecarThatItLeftSays) {
  Add("art/map.txt", "use logo.png\n");
  Add("art/map.txt.meta", "reference_pattern = 'use (.+)'");
  InAssets("mv art/map.txt map.txt");
  EXPECT_THAT(Mv("art/map.txt map.txt"), ElementsAre("map.txt"));
  EXPECT_EQ(Read("assets/map.txt"), "use art/logo.png\n");
}

TEST_F(MoveRepair, LeavesWhatResolvesAndASidecarThatIsThere) {
  Add("ship/a.gltf.import", "old");
  InAssets("mkdir dock && mv ship/a.gltf dock && cp ship/a.bin dock");
  Add("dock/a.gltf.import", "new");
  EXPECT_THAT(Mv("ship/a.gltf dock/a.gltf", {"'dock/a.gltf.import' exists already"}), IsEmpty());
  EXPECT_EQ(Read("assets/dock/a.gltf.import") + Read("assets/ship/a.gltf.import"), "newold");
}

TEST_F(MoveRepair, FilesThatWereInTheFolderKeepTheirOwnGuids) {
  const std::string spare = GuidOf("art/spare.png");
  const std::string model = GuidOf("ship/a.gltf");
  InAssets("mv art/* ship");
  EXPECT_THAT(Mv("art ship"), ElementsAre("ship/a.gltf"));
  EXPECT_EQ(GuidOf("ship/spare.png"), spare);
  EXPECT_EQ(GuidOf("ship/a.gltf"), model);
}

TEST_F(MoveRepair, NeedsASignThatTheOldFileWasThere) {
  const std::string spare = GuidOf("art/spare.png");
  Commit();
  InAssets("git mv art/spare.png extra.png");
  Commit();
  ASSERT_EQ(Build().status, 0);
  EXPECT_THAT(Invoke("mv art/spere.png extra.png").err, HasSubstr("no-such-asset"));
  EXPECT_NE(GuidOf("extra.png"), spare);
  EXPECT_THAT(Mv("art/spare.png extra.png"), IsEmpty());
  EXPECT_EQ(GuidOf("extra.png"), spare);
}

TEST_F(MoveRepair, WarnsOfASpecializationThatStayed) {
  Configure("[locales]\nde = 1\n");
  Add("art/logo@de.png", Png(3));
  const std::string logo = GuidOf("art/logo.png");
  InAssets("mv art/logo.png art/sign.png");
  Mv("art/logo.png art/sign.png", {"art/logo@de.png"});
  InAssets("mv art/logo@de.png art/sign@de.png");
  EXPECT_THAT(Mv("art/logo.png art/sign.png"), ElementsAre("ship/a.gltf"));
  EXPECT_EQ(GuidOf("art/sign.png"), logo);
}

TEST_F(MoveRepair, WarnsWhenAFileLeavesAListedGlob) {
  Add("level.txt", "");
  Add("level.txt.meta", R"(references = ["/art/*.png", "/kept/**"])");
  Mv("art/spare.png art/other.png");
  Mv("art/other.png kept/other.png");
  Mv("kept/other.png other.png",
     {"not-rewritten", "'/kept/**', which no longer matches 'other.png'"});
  InAssets("mv art/logo.png logo.png");
  Mv("art/logo.png logo.png", {"'/art/*.png', which no longer matches 'logo.png'"});
}

}  // namespace
}  // namespace databuild::testing
