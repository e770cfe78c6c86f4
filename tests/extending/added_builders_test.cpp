// Derived builders and command builders.
#include <fmt/core.h>

#include "builders/command/depfile.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Armory : public ::testing::Test, public TestProject {
 protected:
  void SetUp() override {
    Shell(fmt::format("cp -r {}/* . && mkdir -p plugin/build && cp {} plugin/build/",
                      ShellQuote((SourceFolder() / "examples/armory").string()),
                      ShellQuote((BuildFolder() / "tests/libweapon_builder.so").string())));
    ASSERT_THAT(Build("--strict"), Compiles({"weapons/sword.weapon.json",
                                             "weapons/rapier.weapon.json", "lore/blades.lore"}));
  }
};

TEST_F(Armory, ADerivedBuilderTransformsAndChecks) {
  EXPECT_EQ(
      (*ParseJson(Cat("weapons/rapier.weapon.json", "--as-json")))["damage_per_second"].AsDouble(),
      40);
  Add("weapons/flash.weapon.json", "{\"name\": \"Flash\",\n \"seconds_per_swing\": 0}");
  Add("weapons/doom.weapon.json", R"({"name": "Doom", "damage": 900})");
  const Built built = Build();
  EXPECT_THAT(built, FailsWith({"weapons/flash.weapon.json:2 weapon-swing",
                                "weapons/doom.weapon.json:1 requirement"}));
  EXPECT_THAT(built.err,
              HasSubstr("damage_per_second is 900, which misses damage_per_second <= 100"));
  EXPECT_EQ(built.report["diagnostics"].items.at(0)["owner"].text, "combat");
}

TEST_F(Armory, APluginsOrAToolsDigestIsInItsCompilerId) {
  Shell("echo >> plugin/build/libweapon_builder.so");
  EXPECT_THAT(Build(), Compiles({"weapons/sword.weapon.json", "weapons/rapier.weapon.json"}));
  Shell("echo >> tools/lore.sh");
  EXPECT_THAT(Build(), Compiles({"lore/blades.lore"}));
  EXPECT_THAT(Shell("databuild explain lore/blades.lore").out,
              HasSubstr("the version of tool tools/lore.sh changed"));
  EXPECT_EQ(CleanBuild("--cache-dir ../root/.databuild/cache").Count("compiled"), 0)
      << "and the folder is not";

  Shell("echo junk > plugin/build/libweapon_builder.so");
  EXPECT_THAT(Build().Diagnostics(), ElementsAre("databuild.toml:7 bad-plugin"));
}

TEST_F(Armory, SoIsThatOfAPluginsOwnLibrary) {
  Shell(
      fmt::format("cp {0}/liblinked_builder.so plugin/build/libweapon_builder.so && "
                  "cp {0}/libweapon_rules.so plugin/build/",
                  ShellQuote((BuildFolder() / "tests").string())));
  ASSERT_EQ(Build().status, 0);
  EXPECT_THAT(Build(), Compiles({}));
  Shell("echo >> plugin/build/libweapon_rules.so");
  EXPECT_THAT(Build(), Compiles({"weapons/sword.weapon.json", "weapons/rapier.weapon.json"}));
}

TEST_F(Armory, AScanCommandFindsNestedInputs) {
  Add("lore/forge.snippet", "@include ../old tales/fire.snippet\n");
  EXPECT_THAT(Build(), FailsWith({"lore/forge.snippet:1 missing-file"}));
  Add("old tales/fire.snippet", "Hot.\n");
  EXPECT_THAT(Build(), Compiles({"lore/blades.lore"}));
  Add("old tales/fire.snippet", "Cold.\n");
  EXPECT_THAT(Build(), Compiles({"lore/blades.lore"}));
  EXPECT_EQ(Cat("lore/blades.lore"), "Every blade in the valley comes from one forge.\nCold.\n");
}

TEST(CommandBuilder, InputsMayNameEachOther) {
  const TestProject project(R"([[command]]
type = "Chain"
id = 0x200
suffixes = ".chain"
scan = ["cp", "{input}", "{depfile}"]
run = ["sh", "-c", "cat sub/b.chain a.chain > $0 || cp $1 $0", "{output}", "{input}"]
)");
  project.Add("top/a.chain", "sub/b.chain\n");
  project.Add("top/sub/b.chain", "../a.chain\n");
  EXPECT_THAT(project.Build(), Compiles({"top/a.chain", "top/sub/b.chain"}));
  EXPECT_EQ(project.Cat("top/a.chain"), "../a.chain\nsub/b.chain\n");
}

TEST(CommandBuilder, ACrashOrAHangFailsOneAsset) {
  const TestProject project(R"([[command]]
type = "Script"
id = 0x200
suffixes = ".JOB"
run = ["sh", "{input}", "{output}", "{root}", "{texture}"]
inputs = ["/shared/palette.txt"]
timeout = 2
[targets.desktop]
[targets.console]
[targets.mobile]
texture = "astc"
)");
  project.Add("shared/palette.txt", "red ");
  project.Add("secret.txt", "undeclared");
  project.Add("a/$(x); good.job", "(cat $2/shared/palette.txt; echo $3) > $1");
  project.Add("crash.job", "echo oh no; kill -SEGV $$");
  project.Add("hang.job", "sleep 600");
  project.Add("silent.job", "true");
  project.Add("undeclared.job", "cat $2/secret.txt > $1");
  const Built built = project.Build();
  EXPECT_THAT(built, FailsWith({"crash.job:1 command-failed", "hang.job:1 builder-timeout",
                                "silent.job:1 command-failed", "undeclared.job:1 command-failed"}));
  EXPECT_THAT(built.err, AllOf(HasSubstr("the Script tool crashed (SIGSEGV): oh no"),
                               HasSubstr("did not write {output}")));
  EXPECT_EQ(project.Cat("a/$(x); good.job"), "red bc\n");

  project.Shell("rm assets/*.job");
  project.Add("shared/palette.txt", "blue ");
  EXPECT_EQ(project.Build("--targetplatform all").Count("compiled"), 3)
      << "the palette, and the job for bc and astc";
  EXPECT_EQ(project.Cat("a/$(x); good.job", "--targetplatform mobile"), "blue astc\n");
}

TEST(CommandBuilder, MistakesInItsTableStopTheBuild) {
  const std::string start = "[[command]]\ntype = \"T\"\nid = 0x200\n";
  for (const auto& [rest, expected] : std::map<std::string, std::string>{
           {"run = [\"no/such\", \"{output}\"]", "databuild.toml:3 bad-command"},
           {"run = [\"cp\", \"{input}\"]", "databuild.toml:3 bad-command"},
           {"run = [\"cp\", \"{output}\"]\ninput = \"a\"", "databuild.toml:7 unknown-setting"},
           {"run = [\"cp\", \"{output}\"]\nsuffixes = \"png\"", "databuild.toml:3 type-clash"}}) {
    const Built built = TestProject(start + rest).Build();
    EXPECT_EQ(built.status, 2);
    EXPECT_THAT(built.Diagnostics(), ElementsAre(expected));
  }
}

TEST(Depfile, ReadsWhatCompilersWrite) {
  EXPECT_THAT(
      ParseDepfile("out.o out.d: a.c my\\ file.h \\\n  lib/$$x.h a.c C:\\sdk\\b.h\nlib/x.h:\n"),
      ElementsAre("a.c", "my file.h", "lib/$x.h", "C:\\sdk\\b.h"));
  EXPECT_THAT(ParseDepfile("a b.txt\n\nc.txt"), ElementsAre("a b.txt", "c.txt"));
}

}  // namespace
}  // namespace databuild::testing
