// What each kind of change compiles, and what it does not.
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

class Rebuilds : public ::testing::Test, public TestProject {
 protected:
  void SetUp() override {
    Add("ui/logo.png", Png(1));
    Add("world/rock.png", Png(2));
    Add("jump.wav", Wav(1));
    Add("fog.glsl", "#include \"lib/depth.glsl\"\n");
    Add("lib/depth.glsl", "const float kFog = 0.1;\n");
    Add("water.frag", Frag("#include \"fog.glsl\"", "kFog"));
    Add("hud.frag", Frag("", "1.0"));
    Add("ship.gltf", Gltf("ship.bin", "world/rock.png"));
    Add("ship.bin", TriangleBuffer(0));
    Add("crate.obj", "mtllib crate.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wood\nf 1 2 3\n");
    Add("crate.mtl", "newmtl wood\nKd 1 0 0\n");
    ASSERT_THAT(Build(), Compiles({"ui/logo.png", "world/rock.png", "jump.wav", "water.frag",
                                   "hud.frag", "ship.gltf", "crate.obj"}));
  }

  void TearDown() override { EXPECT_EQ(Build().Manifests(), CleanBuild().Manifests()); }
};

TEST_F(Rebuilds, TouchingOrSavingTheSameBytesCompilesNothing) {
  Add("ui/logo.png", Png(1));
  Shell("find assets -type f -exec touch {} +");
  const Built built = Build();
  EXPECT_THAT(built, CompilesNothing());
  EXPECT_EQ(built.Count("reused"), 7);
  EXPECT_EQ(built.Count("assets"), 7);
}

TEST_F(Rebuilds, NewBytesOfTheSameSizeAndTimeAreCompiled) {
  Shell("sleep 0.05 && databuild --sourcepull && cp -p assets/ui/logo.png before");
  Add("ui/logo.png", Png(9));
  Shell("touch -r before assets/ui/logo.png");
  EXPECT_THAT(Build(), Compiles({"ui/logo.png"}));
  Add("ui/logo.png", Png(10));
  Shell("touch -d 2001-01-01 assets/ui/logo.png");
  EXPECT_THAT(Build(), Compiles({"ui/logo.png"}));
}

TEST_F(Rebuilds, AFeederOrSidecarCompilesOnlyItsUsers) {
  Add("ship.bin", TriangleBuffer(0.5));
  EXPECT_THAT(Build(), Compiles({"ship.gltf"}));
  Add("crate.mtl", "newmtl wood\nKd 0 1 0\n");
  EXPECT_THAT(Build(), Compiles({"crate.obj"}));
  Add("lib/depth.glsl", "const float kFog = 0.2;\n");
  EXPECT_THAT(Build(), Compiles({"water.frag"}));
  Add("world/rock.png.meta", "texture.mips = false\n");
  EXPECT_THAT(Build(), Compiles({"world/rock.png"}));
  Delete("world/rock.png.meta");
  EXPECT_THAT(Build(), CompilesNothing());
}

TEST_F(Rebuilds, TwoIncludesThatSwapContentsCompileTheirUsers) {
  Add("a.glsl", "float k = 1.0;\n");
  Add("b.glsl", "float j = 2.0;\n");
  Add("both.frag", Frag("#include \"a.glsl\"\n#include \"b.glsl\"", "k, j, 0, 0"));
  ASSERT_THAT(Build(), Compiles({"both.frag"}));
  Shell("cd assets && mv a.glsl t && mv b.glsl a.glsl && mv t b.glsl");
  EXPECT_THAT(Build(), Compiles({"both.frag"}));
}

TEST_F(Rebuilds, EqualPermutationsAreCompiledOnceAndCommentsNotAtAll) {
  Add("lit.frag", Frag("#include \"fog.glsl\"\n#ifndef N\n#define N 0\n#endif", "kFog + N"));
  for (const std::string name : {"a", "b", "c"}) {
    Add(name + ".material.json", R"({"shaders": ["lit.frag"], "defines": {"N": )" +
                                     std::string(name == "c" ? "2" : "1") + R"(, "UNUSED_)" + name +
                                     R"(": 1}, "textures": {"albedo": "/ui/logo.png"}})");
  }
  EXPECT_EQ(Build().Count("shaders_compiled"), 3);
  Add("lib/depth.glsl", "// Thick.\nconst float /* of fog */ kFog = 0.1;\n");
  const Built commented = Build();
  EXPECT_EQ(commented.status, 0);
  EXPECT_EQ(commented.Count("shaders_compiled"), 0);

  const size_t before = Manifest().size();
  Delete("c.material.json");
  Delete("b.material.json");
  EXPECT_THAT(Build(), CompilesNothing());
  EXPECT_EQ(Manifest().size(), before - 3)
      << "two materials, and the permutation that only one used";
}

TEST_F(Rebuilds, ARuleCompilesOnlyWhatItChanges) {
  Configure(
      "[[rule]]\nmatch = \"ui/**\"\ntexture.mips = false\n[[rule]]\nmatch = "
      "\"world/**\"\ntexture.mips = true\n");
  EXPECT_THAT(Build(), Compiles({"ui/logo.png"}));
  Add("ui/logo.png.meta", "[texture]\r\nmips = true\r\n");
  EXPECT_THAT(Build(), CompilesNothing()) << "the sidecar wins, and gives the first result again";
}

TEST_F(Rebuilds, UndoingAnEditOrGoingBackToABranchCompilesNothing) {
  const std::string original = Build().Manifests();
  const std::string commit =
      "git add -A && git -c user.name=t -c user.email=t@t.invalid commit -qm c";
  ASSERT_EQ(Shell("git init -qb main && " + commit + " && git checkout -qb topic/fog").status, 0);
  Add("ui/logo.png", Png(3));
  Shell(commit);
  EXPECT_THAT(Build(), Compiles({"ui/logo.png"}));
  for (const std::string branch : {"main", "topic/fog", "main"}) {
    Shell("git checkout -q " + branch);
    const Built built = Build();
    EXPECT_THAT(built, CompilesNothing());
    EXPECT_EQ(built.Manifests() == original, branch == "main");
  }
  EXPECT_THAT(Shell("ls .databuild/branches").out,
              AllOf(HasSubstr("main-"), HasSubstr("topic-fog-")));
  EXPECT_EQ(Shell("git status --porcelain").out, "");
}

TEST_F(Rebuilds, ADeletedFileFailsItsUsersUntilItIsBack) {
  Delete("world/rock.png");
  Delete("lib");
  const Built failed = Build();
  EXPECT_THAT(failed, FailsWith({"ship.gltf:5 missing-file", "fog.glsl:1 missing-file"}));
  EXPECT_THAT(failed.err,
              HasSubstr("fog.glsl:1:10: error[missing-file]: cannot find 'lib/depth.glsl'\n"
                        "  fix: add lib/depth.glsl, or correct the name\n"));
  auto manifest = Manifest();
  EXPECT_THAT(manifest, Not(Contains(Key("world/rock.png"))));
  EXPECT_TRUE(manifest["ship.gltf"]["failed"].boolean);
  EXPECT_TRUE(manifest["hud.frag"]["failed"].is_null());

  const Built again = Build();
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.err, failed.err);

  Add("world/rock.png", Png(2));
  Add("lib/depth.glsl", "const float kFog = 0.7;\n");
  EXPECT_THAT(Build(), Compiles({"water.frag"}));
}

TEST_F(Rebuilds, AFileThatWasWarnedForCompilesItsUserWhenItAppears) {
  Add("crate.mtl", "newmtl wood\nmap_Kd wood.png\n");
  EXPECT_THAT(Build().Diagnostics(), ElementsAre("crate.mtl:2 missing-file"));
  const Built replayed = Build();
  EXPECT_THAT(replayed, CompilesNothing());
  EXPECT_THAT(replayed.Diagnostics(), ElementsAre("crate.mtl:2 missing-file"));
  EXPECT_EQ(Build("--strict").status, 1);
  Add("wood.png", Png(4));
  EXPECT_THAT(Build("--strict"), Compiles({"wood.png", "crate.obj"}));
}

TEST_F(Rebuilds, AnIncludeThatAppearsEarlierOnTheSearchPathWins) {
  Add("fx/mist.frag", Frag("#include \"fog.glsl\"", "kFog * 2"));
  ASSERT_THAT(Build(), Compiles({"fx/mist.frag"}));
  Add("fx/fog.glsl", "const float kFog = 0.9;\n");
  EXPECT_THAT(Build(), Compiles({"fx/mist.frag"}));
}

TEST_F(Rebuilds, MovedAndCopiedFilesAreNotEncodedAgain) {
  Add("robot.gltf", Gltf("ship.bin", DataUri(Png(5))));
  ASSERT_THAT(Build(), Compiles({"robot.gltf", "robot.gltf#skin"}));
  Shell("cd assets && mv ui menu && cp jump.wav hop.wav && mv robot.gltf droid.gltf");
  EXPECT_THAT(Build(), Compiles({"droid.gltf"})) << "only because it holds its image's GUID";
  EXPECT_THAT(Manifest(),
              AllOf(Contains(Key("droid.gltf#skin")), Not(Contains(Key("robot.gltf#skin")))));
}

TEST_F(Rebuilds, ACopiedProjectOrASharedCacheCompilesNothing) {
  Shell("cp -r . ../copy");
  EXPECT_THAT(Build("-C ../copy"), CompilesNothing());
  EXPECT_THAT(CleanBuild("--cache-dir ../root/.databuild/cache"), CompilesNothing());
  EXPECT_EQ(Cat("jump.wav", "-C ../clean"), Cat("jump.wav"));
}

TEST_F(Rebuilds, LostOrDamagedStateIsMadeAgain) {
  const Bytes logo = Cat("ui/logo.png");
  Shell("rm -r .databuild/cache");
  EXPECT_EQ(Build().Count("compiled"), 7);
  Shell("for f in .databuild/branches/*.db; do yes | head -c 9000 > $f; done");
  EXPECT_THAT(Build(), CompilesNothing());

  Bytes pack = Read(".databuild/cache/packs/000001.pack");
  pack[pack.find(logo) + logo.size() - 1] ^= 1;
  Write(".databuild/cache/packs/000001.pack", pack);
  EXPECT_THAT(Shell("databuild cat ui/logo.png").err, HasSubstr("missing-blob"));
  EXPECT_THAT(Build(), Compiles({"ui/logo.png"}));
  EXPECT_EQ(Cat("ui/logo.png"), logo);

  Shell("rm -r .databuild/cache/packs");
  EXPECT_EQ(Build().Count("compiled"), 7);
  EXPECT_EQ(Cat("ui/logo.png"), logo);
}

TEST_F(Rebuilds, APartialBuildLeavesOutWhatIsOutOfDate) {
  Add("ui/logo.png", Png(6));
  Add("world/rock.png", Png(7));
  Add("jump.wav", Wav(2));
  Write("before.manifest", StoredManifest("development"));
  EXPECT_THAT(Invoke("--compile UI/"), Compiles({"ui/logo.png"}));
  Write("after.manifest", StoredManifest("development"));
  EXPECT_THAT(Shell("databuild manifest diff before.manifest after.manifest").out,
              AllOf(::testing::ContainsRegex("removed +jump.wav"), Not(HasSubstr("hud.frag"))));
  EXPECT_THAT(Invoke("--compile Sound"), Compiles({"jump.wav"}));
  EXPECT_THAT(Build(), Compiles({"world/rock.png"}));
  EXPECT_THAT(Invoke("--no-incremental --compile hud.frag"), Compiles({"hud.frag"}));
  EXPECT_THAT(Invoke("--compile ui/lgo.png").err, HasSubstr("did you mean 'ui/logo.png'?"));
}

TEST_F(Rebuilds, AnotherTargetCompilesOnlyTheTypesThatDiffer) {
  Configure("[targets.desktop]\n[targets.mobile]\ntexture = \"astc\"\n");
  EXPECT_THAT(Build("--targetplatform all --environment all"),
              Compiles({"ui/logo.png", "world/rock.png"}));
}

TEST_F(Rebuilds, ExplainNamesTheCauseAndTheChain) {
  Add("lib/depth.glsl", "const float kFog = 0.3;\n");
  Add("ui/logo.png.meta", "texture.max_size = 2");
  Build();
  Build();
  EXPECT_THAT(Shell("databuild explain water.frag").out,
              HasSubstr("water.frag -> fog.glsl -> lib/depth.glsl: content changed"));
  EXPECT_THAT(Shell("databuild explain ui/logo.png").out,
              HasSubstr("texture.max_size changed from the default to 2"));
  EXPECT_THAT(Shell("databuild explain lib/depth.glsl").out,
              HasSubstr("Used by:\n  water.frag (include)"));
  EXPECT_EQ(Invoke("explain world/rock.png").report["users"].items.at(0)["path"].text, "ship.gltf");
  Configure("[targets.desktop]\ntexture = \"rgba\"\n");
  Build();
  EXPECT_THAT(Shell("databuild explain world/rock.png").out,
              HasSubstr(R"(changed from "bc" to "rgba")"));
}

}  // namespace
}  // namespace databuild::testing
