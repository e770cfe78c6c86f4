// A secret is planted in each place where one can hide.
#include <fmt/core.h>

#include "tests/shipping/game.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Bytes Utf16(std::string_view ascii, bool big_endian) {
  Bytes wide;
  for (const char c : ascii) wide += big_endian ? Bytes{0, c} : Bytes{c, 0};
  return wide;
}

class LeakGate : public Game {
 protected:
  void SetUp() override {
    Add("base.package.json", R"({"roots": ["base/**"]})");
    Add("base/menu.item.json",
        R"({"name": "A banana for the umbrellas", "comment": "Umbra is next"})");
    Guard(R"("ships": "2087-03-01", "key": "winter")");
    Add("next/boss.item.json", R"({"name": "Umbra", "icon": "boss.png"})");
    Add("next/boss.png", Png(1));
    Shell("databuild package keygen winter");
    ASSERT_THAT(Ship().Diagnostics(), ElementsAre());
    shipped_ = BundleDigests();
  }

  void Guard(const std::string& terms) const {
    Add("next/winter.package.json",
        R"({"roots": ["boss.item.json"], "private": ["*.png"], "secrets": ["Umbra", "Ana", "Émile"], )" +
            terms + "}");
  }

  // The build and the audit both fail, name `path`, and publish nothing.
  std::string ExpectCaught(const std::string& path, const std::string& code = "leak-word",
                           const std::string& flags = "") const {
    const Built built = Ship("--date 2087-01-01 " + flags);
    EXPECT_EQ(built.status, 1) << path;
    EXPECT_THAT(built.Diagnostics(), ::testing::Contains(::testing::EndsWith(path + ":1 " + code)))
        << built.err;
    EXPECT_EQ(BundleDigests(), shipped_);
    EXPECT_EQ(Invoke("package audit --date 2087-01-01 " + flags).Diagnostics(),
              built.Diagnostics());
    return built.err;
  }

  void ExpectCaughtIn(const std::string& path, ByteView bytes) const {
    Add(path, bytes);
    ExpectCaught(path);
    Delete(path);
  }

  std::string shipped_;
};

TEST_F(LeakGate, CatchesAWeakerPackageThatReachesARootOrAPrivateAsset) {
  Add("base/shop.item.json", R"({"related": ["/other.item.json"]})");
  Add("other.item.json", R"({"icon": "/next/boss.png"})");
  EXPECT_THAT(
      ExpectCaught("other.item.json", "leak-reach"),
      HasSubstr("'next/boss.png' is private to package 'winter' (ships 2087-03-01, key winter), "
                "but package 'base' "
                "(plain) reaches it: base/shop.item.json -> other.item.json -> next/boss.png"));
  Add("other.item.json", R"({"related": ["/next/boss.item.json"]})");
  EXPECT_THAT(ExpectCaught("other.item.json", "leak-reach"), HasSubstr("is a root of package"));
  Add("other.item.json", R"({"sequel": "/next/boss.item.json"})");
  EXPECT_EQ(Invoke("package audit --date 2087-01-01").status, 0);
  Add("base.package.json", R"({"roots": ["**"]})");
  ExpectCaught("base.package.json", "leak-reach");
}

TEST_F(LeakGate, CatchesAWeakerAssetThatIsBuiltFromAGuardedFile) {
  Add("between.item.json", R"({"$base": "/next/boss.item.json", "name": "Boss", "icon": null})");
  Add("base/copy.item.json", R"({"$base": "/between.item.json"})");
  EXPECT_THAT(ExpectCaught("base/copy.item.json", "leak-reach"),
              HasSubstr("base/copy.item.json -> between.item.json -> next/boss.item.json"));
  Delete("base/copy.item.json");

  Add("next/winter.package.json",
      R"({"roots": ["boss.item.json"], "private": ["**"], "key": "winter"})");
  Add("next/effect.glsl", "const float k = 1;\n");
  Add("base/s.frag", Frag("#include \"../next/effect.glsl\"", "k"));
  EXPECT_THAT(Ship().Diagnostics(), ElementsAre("base/s.frag:2 leak-reach"));
}

TEST_F(LeakGate, CatchesWordsInPathsAndBytes) {
  ExpectCaughtIn("base/UMBRA_icon.png", Png(2));
  ExpectCaughtIn("base/notes.txt", "and then uMbRa appears");
  ExpectCaughtIn("base/french.txt", "c'est E\u0301MILE");
  ExpectCaughtIn("base/little.dat", "\x01" + Utf16("meet ANA now", false));
  ExpectCaughtIn("base/big.dat", Utf16("meet umbra now", true));
  ExpectCaughtIn("base/long.txt",
                 std::string((1 << 20) - 2, ' ') + "Umbra" + std::string(1 << 20, ' '));
  ExpectCaughtIn("base/packed.gz", Shell("yes 'hello Umbra' | head -99 | gzip").out);
}

TEST_F(LeakGate, CatchesWordsInCompiledAssets) {
  ExpectCaughtIn("base/a.item.json", R"({"name": "b", "note": "ana"})");
  ExpectCaughtIn("base/text.po", "msgid \"boss\"\nmsgstr \"Umbra\"\n");
  ExpectCaughtIn("base/text.strings.csv", "key,text\nhero_ana,Hello\n");
  Add("base/ship.bin", TriangleBuffer(0));
  std::string gltf = Gltf("ship.bin");
  ExpectCaughtIn("base/ship.gltf", gltf.insert(gltf.find("\"mesh\""), R"("name": "UmbraRifle", )"));

  // Our shaders keep only the names that their reflection has.
  ExpectCaughtIn("base/uniform.frag",
                 Frag("layout(binding = 0) uniform U { float umbraGlow; };", "umbraGlow"));
  const std::string shader = Frag("float umbraGlow() { return gl_FragCoord.x; }", "umbraGlow()");
  ExpectCaughtIn("base/umbra.frag", shader);
  Add("base/glow.frag", shader);
  EXPECT_EQ(Invoke("package audit --date 2087-01-01").status, 0);
  EXPECT_THAT(Cat("base/glow.frag", kShipping), ::testing::Not(HasSubstr("umbra")));
  Write("named.spvasm",
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpName %1 \"umbraGlow\"\n%1 = "
        "OpTypeVoid\n");
  ExpectCaughtIn("base/old.spv", Shell("spirv-as named.spvasm -o -").out);
}

TEST_F(LeakGate, CatchesWordsInExecutablesAndOldBundles) {
  Write("game.c", "const char* name = \"spawn_umbra\"; int main(void) { return 0; }");
  ASSERT_EQ(Shell("cc game.c -o game").status, 0);
  ExpectCaught("/game", "leak-word", "--executable game");
  EXPECT_EQ(Invoke(std::string("package audit --date 2087-01-01 ") + kBundles).status, 0);

  Shell(
      "cp -r assets/next next; sed -i 's/, \"ships.*/}/' assets/next/*.package.json; databuild "
      "--bundle --out ../dev; cp next/* assets/next");
  EXPECT_THAT(Invoke("package audit --date 2087-01-01 ../dev").Diagnostics(),
              ::testing::Contains(::testing::EndsWith("winter.bundle/next/boss.png:1 leak-reach")));
}

TEST_F(LeakGate, AKeyStaysOutOfGit) {
  EXPECT_EQ(Shell("git init -q && git add -A && git ls-files keys").out, "keys/.gitignore\n");
}

TEST_F(LeakGate, SecretFieldsAddTheirValues) {
  Add("base/tip.txt", "Try Zephyr!");
  for (const std::string terms :
       {R"("ships": "2087-05-01")", R"("key": "winter")", R"("$stage": "future")"}) {
    Add("z.hero.json", R"({"name": "Zephyr", )" + terms + "}");
    ExpectCaught("base/tip.txt");
  }
  Add("z.hero.json", R"({"name": "Zephyr", "ships": "2026-01-01"})");
  EXPECT_EQ(Ship().status, 0);
}

TEST_F(LeakGate, AnEarlierDateIsWeakerUntilTheDayComes) {
  Guard(R"("ships": "2087-03-01")");
  Add("soon.package.json", R"({"roots": ["teaser.txt"], "ships": "2087-02-01"})");
  Add("teaser.txt", "Umbra");
  EXPECT_THAT(ExpectCaught("teaser.txt"),
              HasSubstr("ships in package 'soon' (ships 2087-02-01, plain): teaser.txt"));
  Guard(R"("$stage": "future")");
  ExpectCaught("teaser.txt");
  Guard(R"("ships": "2087-03-01")");
  EXPECT_EQ(Ship("--date 2087-03-01").status, 0);
}

TEST_F(LeakGate, AnAllowListKeepsFalseAlarmsOut) {
  Add("base/credits.txt", "Music by Ana Lopez");
  Add("base/astronomy/eclipse.txt", "The umbra");
  Guard(R"("key": "winter", "allow": ["Ana Lopez", "base/astronomy/**"])");
  EXPECT_EQ(Invoke("package audit").status, 0);
  ExpectCaughtIn("base/credits.txt", "Music by Ana Lopez, for Ana");
}

TEST_F(LeakGate, TheRealGamesRaiseNoFalseAlarm) {
  SKIP_WITHOUT_SHARED();
  const std::string data = ShellQuote((SharedFolder() / "data").string());
  ASSERT_EQ(Shell(fmt::format(
                      "cp -r {0}/platformer {0}/shooter assets/base/ && chmod -R u+w assets", data))
                .status,
            0);
  Add("more.package.json",
      R"({"roots": [], "ships": "2087-03-01", "key": "winter",
          "secrets": ["Mei", "Ashe", "Echo", "Juno", "Orisa", "Moira", "Sombra",
                      "Sigma", "Kiriko", "Ram", "Form", "Last", "Loud", "Winter Wonderland"]})");
  const Built built = Ship();
  EXPECT_THAT(built.Diagnostics(), ElementsAre()) << built.err;
  EXPECT_GT(Invoke("package audit --date 2087-01-02").Count("scanned"), 50);
}

}  // namespace
}  // namespace databuild::testing
