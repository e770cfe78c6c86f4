// Files as people really have them, and bad ones.
#include <fmt/core.h>

#include "core/digest.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::UnorderedElementsAre;

std::string Material(const std::string& texture) {
  return R"({"shaders": ["/s.frag"], "textures": {"a": )" + WriteJson(texture) + "}}";
}

TEST(Files, AnyNameIsBuiltAsAnyOther) {
  const TestProject project;
  const std::vector<std::string> names = {
      "HERO.PNG", "a b/é.Png", "剣#1 100%.png", "it's \"x\"; drop.png", "icon@2x.png", "-rf.png"};
  for (const std::string& name : names) project.Add(name, Png(1));
  project.Add("cafe\u0301.png", Png(1));
  project.Add("latin\xE9.png", Png(1));
  project.Add("s.frag", Frag("layout(binding = 0) uniform sampler2D a;", "1"));
  project.Add("m.material.json", Material("caf\u00e9.png"));
  EXPECT_THAT(project.Build().Diagnostics(),
              ElementsAre("it's \"x\"; drop.png:1 windows-name", "latin\uFFFD.png:1 windows-name"));
  auto manifest = project.Manifest();
  for (const std::string& name : names) EXPECT_EQ(manifest[name]["type"].text, "Texture") << name;
  EXPECT_EQ(project.Cat("caf\u00e9.png"), project.Cat("hero.png"));
  EXPECT_EQ(project.Cat("latin\xE9.png"), project.Cat("hero.png"));
  EXPECT_THAT(project.Build(), CompilesNothing());
}

TEST(Files, ReferencesResolveHoweverTheyAreWritten) {
  const TestProject project;
  project.Add("art/logo.png", Png(1));
  project.Add("s.frag", Frag("layout(binding = 0) uniform sampler2D a;", "1"));
  const std::vector<std::string> names = {"/art/logo.png", "..\\art\\logo.png",
                                          "./../m/../art//logo.png", "../ART/Logo.png"};
  for (size_t i = 0; i < names.size(); ++i)
    project.Add(fmt::format("m/{}.material.json", i), Material(names[i]));
  const Built built = project.Build();
  EXPECT_EQ(built.status, 0);
  EXPECT_THAT(built.Diagnostics(), ElementsAre("m/3.material.json:1 letter-case"));
  for (size_t i = 0; i < names.size(); ++i) {
    EXPECT_THAT(project.Cat(fmt::format("m/{}.material.json", i)),
                HasSubstr(project.Manifest()["art/logo.png"]["guid"].text));
  }
  project.Write("outside.png", Png(1));
  project.Add("m/0.material.json", Material("../../outside.png"));
  project.Add("m/3.material.json", Material("/s.frag"));
  EXPECT_THAT(project.Build(),
              FailsWith({"m/0.material.json:1 missing-file", "m/3.material.json:1 wrong-type"}));
}

TEST(Files, LinksInsideAreFollowedAndOthersSkipped) {
  const TestProject project;
  project.Write("shared/a.txt", "a");
  project.Add("p/b.txt", "b");
  project.Shell(
      "echo x > ../out.txt; cd assets; mkdir q; ln -s ../shared linked; ln -s p/b.txt c.txt; ln -s "
      "gone dangling;"
      "ln -s .. p/up; ln -s ../../out.txt out.txt; ln -s ../q p/q; ln -s ../p q/p; mkfifo pipe");
  const Built built = project.Build();
  EXPECT_EQ(built.status, 0);
  EXPECT_THAT(built.Diagnostics(),
              UnorderedElementsAre("dangling:1 link-skipped", "out.txt:1 link-skipped",
                                   "p/up:1 link-skipped", "p/q/p:1 link-skipped",
                                   "q/p/q:1 link-skipped", "q/p/up:1 link-skipped"));
  EXPECT_THAT(project.Manifest(),
              ElementsAre(Key("c.txt"), Key("linked/a.txt"), Key("p/b.txt"), Key("q/p/b.txt")));
  project.Add("p/b.txt", "changed");
  project.Build();
  EXPECT_EQ(project.Cat("c.txt"), "changed");
}

TEST(Files, ClutterAndTheProjectsOwnFilesAreNotAssets) {
  const Sandbox folder;
  for (const char* name :
       {"Thumbs.db", ".DS_Store", "x.png~", "x.blend1", "x.blend", "x.PSD", "x.png.import",
        "keys/winter.key", ".git/config", "schemas/notes.txt", "lone.bin"}) {
    folder.Write(name, "junk");
  }
  folder.Write("x.png", Png(1));
  folder.Write("x.png.meta", "fileFormatVersion: 2\nguid: 0123\n");
  const Outcome init = folder.Shell("databuild init");
  EXPECT_THAT(init.out, HasSubstr("match = \"/*.png\"\n  texture.compress = false"));
  const Outcome listed = folder.Shell(
      "databuild --compile all >&2 && databuild export out >&2 && databuild --compile all >&2 && "
      "databuild manifest list");
  EXPECT_EQ(listed.status, 0) << listed.err;
  EXPECT_THAT(listed.out, ::testing::MatchesRegex("0x0002[0-9a-f]{12} Texture +[0-9]+ x.png\n"));
  EXPECT_EQ(folder.Shell("databuild init").status, 2);
}

TEST(Files, AnLfsPointerReusesACachedResultOrSaysToPull) {
  const TestProject project;
  const Bytes png = Png(1);
  project.Add("a.png",
              fmt::format("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
                          Sha256(png).Hex(), png.size()));
  const Bytes pointer = project.Read("assets/a.png");
  const Built unfetched = project.Build();
  EXPECT_THAT(unfetched, FailsWith({"a.png:1 lfs-pointer"}));
  EXPECT_THAT(unfetched.err, HasSubstr("git lfs pull"));
  project.Add("a.png", png);
  const Built fetched = project.Build();
  EXPECT_THAT(fetched, Compiles({"a.png"}));
  project.Add("a.png", pointer);
  const Built elsewhere = project.CleanBuild("--cache-dir ../root/.databuild/cache");
  EXPECT_THAT(elsewhere, CompilesNothing());
  EXPECT_EQ(elsewhere.Manifests(), fetched.Manifests());
}

TEST(Files, LargeRawFilesStreamThrough) {
  const TestProject project;
  project.Shell("seq 3000000 > assets/movie.dat; : > assets/empty.dat");
  EXPECT_THAT(project.Build(), Compiles({"movie.dat", "empty.dat"}));
  EXPECT_EQ(project.Shell("databuild cat movie.dat | cmp - assets/movie.dat").status, 0);
  EXPECT_EQ(project.Manifest()["movie.dat"]["digest"].text,
            project.Shell("sha256sum assets/movie.dat").out.substr(0, 64));
  EXPECT_EQ(project.Cat("empty.dat"), "");
}

TEST(BadInput, EachFaultFailsItsOwnAssetAlone) {
  const TestProject project("[[rule]]\nmatch = \"typo/**\"\ntexture.mipz = false\n");
  project.Add("good.png", Png(1));
  project.Add("cut.png", Png(1).substr(0, 60));
  project.Add("empty.wav", "");
  project.Add("typo/a.png", Png(1));
  project.Add("typo/b.wav", Wav(1));
  project.Add("side.png", Png(1));
  project.Add("side.png.meta", "\ntexture.mips = \"no\"\n");
  project.Add("Twin.png", Png(2));
  project.Add("twin.png", Png(3));
  project.Add("a.glsl", "#include \"b.glsl\"\n");
  project.Add("b.glsl", "\n#include \"a.glsl\"\n");
  project.Add("loop.frag", Frag("#include \"a.glsl\"", "1"));
  const Built built = project.Build();
  EXPECT_THAT(built, FailsWith({"cut.png:1 texture-cut-off", "empty.wav:1 sound-empty",
                                "databuild.toml:5 unknown-setting", "side.png.meta:2 bad-setting",
                                "twin.png:1 name-clash", "b.glsl:2 shader-include"}));
  EXPECT_THAT(
      built.err,
      HasSubstr("databuild.toml:5:9: error[unknown-setting]: unknown setting 'texture.mipz'\n"
                "  fix: did you mean 'texture.mips'?\n"));
  EXPECT_THAT(built.err, HasSubstr("b.glsl -> a.glsl -> b.glsl"));
  for (const auto& [path, entry] : project.Manifest()) {
    EXPECT_EQ(entry["failed"].boolean, path != "good.png" && path != "typo/b.wav") << path;
  }
  EXPECT_EQ(project.Build().Diagnostics(), built.Diagnostics());
  EXPECT_EQ(project.Shell("databuild cat cut.png").status, 1);

  project.Delete("Twin.png");
  project.Build();
  EXPECT_EQ(project.Manifest().at("twin.png")["digest"].text,
            Sha256(project.Cat("twin.png")).Hex());
}

TEST(BadInput, AProjectFileWithNoSettingsBuildsWithAWarning) {
  const TestProject project;
  project.Add("a.png", Png(1));
  for (const char* text : {"", "\xEF\xBB\xBF\r\n", "# cut off here"}) {
    project.Write("databuild.toml", text);
    const Built built = project.Build("--strict");
    EXPECT_EQ(built.status, 0);
    EXPECT_EQ(built.Diagnostics(), std::vector<std::string>{"databuild.toml:1 empty-project"});
  }
  project.Write("databuild.toml", "[project]\n");
  const Built built = project.Build();
  EXPECT_THAT(built, CompilesNothing());
  EXPECT_EQ(built.Diagnostics(), std::vector<std::string>{});
}

TEST(BadInput, AnErrorInAPermutationPointsAtTheUsersLine) {
  const TestProject project;
  project.Add("s.frag", Frag("#include \"lib.glsl\"", "1"));
  project.Add("m.material.json", R"({"shaders": ["s.frag"], "defines": {"BAD": 1}})");
  const std::string library = "#ifdef BAD\nfloat x = nothing;\n#endif\n";
  project.Add("lib.glsl", library);
  EXPECT_THAT(
      project.Build().Diagnostics(),
      ::testing::IsSupersetOf({"lib.glsl:2 shader-compile", "m.material.json:1 part-failed"}));
  EXPECT_TRUE(project.Manifest()["m.material.json"]["failed"].boolean);
  project.Add("lib.glsl", "// Moved down.\n" + library);
  EXPECT_THAT(project.Build().Diagnostics(), ::testing::Contains("lib.glsl:3 shader-compile"));
  project.Add("lib.glsl", "");
  EXPECT_EQ(project.Build().status, 0);
}

TEST(BadInput, AFailureLeavesAShippingManifestAsItWas) {
  const TestProject project;
  project.Add("a.png", Png(1));
  project.Build("--environment shipping");
  const Bytes shipped = project.StoredManifest("shipping");
  project.Add("a.png", Png(2));
  project.Add("b.png", "not an image");
  EXPECT_EQ(project.Build("--environment all").status, 1);
  EXPECT_EQ(project.StoredManifest("shipping"), shipped);
  EXPECT_NE(project.StoredManifest("development"), shipped);
}

TEST(BadInput, ACommandThatCannotRunExitsWithTwo) {
  const TestProject project;
  for (const char* arguments : {"--compile", "--wat", "--compile all --locale xx",
                                "-C / --compile all", "cat a.png", "-j0 --compile all"}) {
    const Built built = project.Invoke(arguments);
    EXPECT_EQ(built.status, 2) << arguments;
    EXPECT_THAT(built.err, HasSubstr("\n  fix: ")) << arguments;
  }
  project.Configure("name = oops\n");
  EXPECT_THAT(project.Build().Diagnostics(), ElementsAre("databuild.toml:3 toml-syntax"));
  project.Configure("");
  project.Write("databuild.ids", "<<<<<<< HEAD\n");
  EXPECT_THAT(project.Build().Diagnostics(), ElementsAre("databuild.ids:1 bad-ids"));
}

TEST(RealAssets, EachGameBuildsAfterInitAlone) {
  SKIP_WITHOUT_SHARED();
  for (const std::string game : {"platformer", "shooter", "pngsuite"}) {
    const TestProject project;
    ASSERT_EQ(project
                  .Shell(fmt::format("rm -r *; cp -r {}/* . && chmod -R u+w . && databuild init",
                                     ShellQuote((SharedFolder() / "data" / game).string())))
                  .status,
              0);
    const Built first = project.Build("--strict");
    EXPECT_EQ(first.status, 0) << first.err;
    EXPECT_GT(first.Count("compiled"), 20);
    EXPECT_THAT(project.Build(), CompilesNothing());
  }
}

}  // namespace
}  // namespace databuild::testing
