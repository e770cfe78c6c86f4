// Ids, mv, the manifest commands, and builds that overlap or are cut short.
#include <fmt/core.h>

#include <unordered_map>

#include "core/digest.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Two names whose 32-bit ids are equal, in path order.
std::pair<std::string, std::string> CollidingNames() {
  std::unordered_map<uint32_t, std::string> seen;
  for (int i = 0;; ++i) {
    const std::string name = fmt::format("n{:07}.txt", i);
    const auto [first, is_new] = seen.try_emplace(static_cast<uint32_t>(Hash64(name)), name);
    if (!is_new) return {first->second, name};
  }
}

TEST(Ids, ANewcomerWhoseIdIsTakenIsRecorded) {
  const auto [first, second] = CollidingNames();
  const TestProject project;
  project.Add(second, "2");
  project.Build();
  EXPECT_FALSE(project.Exists("databuild.ids"));
  const std::string held = project.Manifest()[second]["guid"].text;

  project.Add(first, "1");
  EXPECT_THAT(project.Build("--frozen"), FailsWith({"databuild.ids:1 frozen"}));
  EXPECT_FALSE(project.Exists("databuild.ids"));
  const Built built = project.Build();
  EXPECT_EQ(project.Manifest()[second]["guid"].text, held);
  EXPECT_THAT(project.Read("databuild.ids"), AllOf(HasSubstr(first), Not(HasSubstr(second))));
  EXPECT_EQ(project.CleanBuild("--frozen").Manifests(), built.Manifests());
  EXPECT_EQ(project.Cat(first), "1");

  project.Shell("rm databuild.ids");
  project.CleanBuild();
  EXPECT_EQ(project.Manifest("-C ../clean")[first]["guid"].text, held) << "path order decides";
}

TEST(Move, KeepsGuidsAndRewritesReferences) {
  const TestProject project("[locales]\nde = 1\n");
  project.Add("art/logo.png", Png(1));
  project.Add("art/logo.png.meta", "texture.mips = false");
  project.Add("art/logo@de.png", Png(2));
  project.Add("fx/lib.glsl", "const float k = 1;\n");
  project.Add("fx/s.frag",
              Frag("#include \"lib.glsl\"\nlayout(binding = 0) uniform sampler2D a;", "k"));
  project.Add(
      "m.material.json",
      "// Mine.\r\n{\"shaders\": [\"fx/s.frag\"], \"textures\": {\"a\": \"/art/logo.png\"}}\r\n");
  project.Add("ship/a.gltf", Gltf("a.bin", "../art/logo.png"));
  project.Add("ship/b.gltf", Gltf("a.bin", DataUri(Png(3))));
  project.Add("ship/a.bin", TriangleBuffer(0));
  ASSERT_EQ(project.Build("--locale dev,de").status, 0);
  auto before = project.Manifest();

  for (const char* move : {"art/logo.png 'brand/new logo.png'", "fx/lib.glsl common.glsl",
                           "fx shaders/fx", "ship/b.gltf c.gltf", "ship deep/er"}) {
    const Built moved = project.Invoke(std::string("mv ") + move);
    EXPECT_EQ(moved.status, 0) << moved.err;
  }
  EXPECT_EQ(project.Read("assets/m.material.json"),
            "// Mine.\r\n{\"shaders\": [\"shaders/fx/s.frag\"], \"textures\": {\"a\": \"/brand/new "
            "logo.png\"}}\r\n");
  EXPECT_THAT(project.Read("assets/deep/er/a.gltf"), HasSubstr("../../brand/new%20logo.png"));
  EXPECT_TRUE(project.Exists("assets/brand/new logo.png.meta") &&
              project.Exists("assets/brand/new logo@de.png"));
  const Built built = project.Build("--locale dev,de --frozen --strict");
  EXPECT_THAT(built, Compiles({"m.material.json", "deep/er/a.gltf", "c.gltf"}));
  auto after = project.Manifest();
  for (const auto& [from, to] :
       std::map<std::string, std::string>{{"art/logo.png", "brand/new logo.png"},
                                          {"fx/s.frag", "shaders/fx/s.frag"},
                                          {"ship/b.gltf#skin", "c.gltf#skin"}}) {
    EXPECT_EQ(after.at(to)["guid"].text, before.at(from)["guid"].text);
  }
  EXPECT_EQ(project.CleanBuild("--locale dev,de --frozen").Manifests(), built.Manifests());

  project.Add("art/logo.png", Png(4));
  EXPECT_EQ(project.Build().status, 0);
  EXPECT_NE(project.Manifest().at("art/logo.png")["guid"].text,
            before["art/logo.png"]["guid"].text);
}

TEST(Move, RefusesToLoseAnything) {
  const TestProject project;
  project.Add("a.png", Png(1));
  project.Add("d/b.png", Png(2));
  for (const char* move :
       {"a.png d/b.png", "a.png D/B.PNG", "a.png ../a.png", "d d/e", "gone.png x.png"}) {
    EXPECT_EQ(project.Invoke(std::string("mv ") + move).status, 2) << move;
  }
  EXPECT_EQ(project.Shell("cd assets; find . -type f | sort").out, "./a.png\n./d/b.png\n");
  EXPECT_EQ(
      project
          .Shell("databuild mv a.png d && databuild mv d/a.png a.png && grep -c ^0x databuild.ids")
          .out,
      "Moved 1 asset\nMoved 1 asset\n0\n");
}

TEST(Manifests, DiffAndExport) {
  const TestProject project;
  project.Add("kept.txt", "same");
  project.Add("gone/a.txt", "a");
  project.Add("b.png", Png(1));
  const std::string first = project.Build().report["manifests"].members.at(0).value.text;
  ASSERT_EQ(project.Invoke("export out").Count("written"), 3);
  project.Write("out/mine.txt", "mine");
  project.Delete("gone");
  project.Add("new.txt", "four");
  project.Add("b.png", Png(2));
  project.Build();
  for (const std::string& old : {first, std::string("out")}) {
    EXPECT_EQ(
        project.Shell("databuild manifest diff " + old + " desktop.development.dev.dev.dev").out,
        "changed b.png (+0 bytes)\nremoved gone/a.txt (-1 bytes)\nadded   new.txt (+4 bytes)\n");
  }
  EXPECT_EQ(project.Invoke("export out").Count("unchanged"), 1);
  EXPECT_EQ(project.Shell("ls out").out,
            "b.png.ktx2\nkept.txt\nmanifest.json\nmine.txt\nnew.txt\n");
  EXPECT_EQ(project.Read("out/b.png.ktx2"), project.Cat("b.png"));
  EXPECT_THAT(project.Invoke("export assets").err, HasSubstr("folder-in-use"));
}

TEST(Progress, IsABarOnATerminal) {
  const TestProject project;
  project.Add("a.png", Png(1));
  EXPECT_THAT(project.Shell("TERM=xterm script -qec 'databuild --compile all' /dev/null").out,
              HasSubstr("Compiling [   "));
}

TEST(Terminal, ShowsAnErrorInColourUnlessToldNotTo) {
  const TestProject project;
  project.Add("a.png", "not a picture");
  const auto shown = [&](const std::string& variables) {
    return project.Shell(variables + " script -qec 'databuild --compile all' /dev/null").out;
  };
  EXPECT_THAT(shown("TERM=xterm NO_COLOR="),
              HasSubstr("a.png:1:1: \x1b[1;31merror[texture-unknown-format]\x1b[0m: "));
  EXPECT_THAT(shown("TERM=xterm NO_COLOR=1"),
              HasSubstr("a.png:1:1: error[texture-unknown-format]: "));
  EXPECT_THAT(project.Invoke("--compile all").err, Not(HasSubstr("\x1b")));
}

class LongBuild : public ::testing::Test, public TestProject {
 protected:
  static constexpr int kTextures = 12;

  LongBuild() : TestProject("[build]\ntimeout = 600\n[targets.mobile]\ntexture = \"astc\"\n") {
    for (int i = 0; i < kTextures; ++i) Add(fmt::format("{}.png", i), Png(i, 192));
  }

  // Runs `action` once a background build, whose process id is $build, has finished two textures.
  Outcome During(const std::string& action) const {
    return Shell(
        "databuild --json -j1 --compile all 2>log & build=$!\n"
        "until grep -qs '^.2/' log; do sleep 0.005; done\n" +
        action + "\nwait $build");
  }
};

TEST_F(LongBuild, CtrlCKeepsFinishedWork) {
  EXPECT_EQ(During("kill -INT $build").status, 130);
  const Built rest = Build();
  EXPECT_GE(rest.Count("reused"), 2);
  EXPECT_GT(rest.Count("compiled"), 0);
  EXPECT_EQ(rest.Manifests(), CleanBuild().Manifests());
}

TEST_F(LongBuild, AKilledBuildLeavesTheNextOneRight) {
  EXPECT_EQ(During("kill -KILL $build").status, 137);
  EXPECT_EQ(Build().Manifests(), CleanBuild().Manifests());
}

TEST_F(LongBuild, ASecondBuildWaits) {
  const Outcome both = During(
      "kill -STOP $build; databuild --compile all >second 2>&1 & second=$!\n"
      "until grep -qs Waiting second; do sleep 0.005; done; kill -CONT $build; wait $second");
  EXPECT_EQ(both.status, 0);
  EXPECT_THAT(Read("second"), HasSubstr("0 compiled, 12 reused"));
}

TEST_F(LongBuild, ACrashOrAHangFailsOneAsset) {
  const Outcome crashed = During("kill -ABRT $(cat /proc/$build/task/*/children)");
  EXPECT_EQ(crashed.status, 1);
  EXPECT_THAT(crashed.out,
              AllOf(HasSubstr("the builder crashed (SIGABRT)"), HasSubstr("\"failed\": 1,")));
  EXPECT_EQ(Build().Count("compiled"), 1);

  Shell("rm -r .databuild log; sed -i s/600/10/ databuild.toml");
  EXPECT_THAT(During("kill -STOP $(cat /proc/$build/task/*/children)").out,
              AllOf(HasSubstr("builder-timeout"), HasSubstr("\"failed\": 1,")));
}

TEST_F(LongBuild, AFileSavedDuringABuildIsNotStale) {
  Write("next.png", Png(99, 192));
  // Only a file that this build did not itself hash is read again, and so seen to have changed.
  Shell("sleep 0.05; databuild --sourcepull");
  EXPECT_EQ(During("for f in assets/*.png; do cp next.png $f; done").status, 0);
  EXPECT_EQ(Build().Manifests(), CleanBuild().Manifests());
  for (int i = 0; i < kTextures; ++i) Add(fmt::format("{}.png", i), Png(i, 192));
  EXPECT_EQ(Build().Manifests(), CleanBuild().Manifests())
      << "no result was stored under the old bytes' key";
}

}  // namespace
}  // namespace databuild::testing
