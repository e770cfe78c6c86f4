// Configurations, specializations and stages.
#include "tests/shipping/game.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

using Configurations = Game;

TEST_F(Configurations, EachTypeIsBuiltOncePerCompilerId) {
  Add("logo.png", Png(1));
  Add("jump.wav", Wav(1));
  Add("a.item.json", R"({"name": "a"})");
  Add("a@de.item.json", R"({"name": "ein"})");
  const Built built =
      Build("--targetplatform all --environment all --platform all --region all --locale all");
  EXPECT_EQ(built.report["manifests"].members.size(), 3U * 3 * 2 * 4);
  EXPECT_EQ(built.Count("compiled"), 2 + 1 + 2 * 2)
      << "two texture formats; items with and without editor fields";
  EXPECT_THAT(Build("--targetplatform mobile --platform phone --environment future --locale de"),
              CompilesNothing());
  EXPECT_THAT(Build("--platform phone").err,
              HasSubstr("no chosen target has the platform 'phone'"));
  EXPECT_THAT(Build("--locale esMX").err, HasSubstr("did you mean 'es_MX'?"));
}

TEST_F(Configurations, ANamedSetFillsInTheFlags) {
  Configure(std::string(kGameAxes) +
            "[configurations.retail]\nenvironment = \"shipping\"\nplatform = \"all\"\nlocale = "
            "\"en,de\"\n");
  EXPECT_EQ(Build("--configuration retail").report["manifests"].members.size(), 4U);
  EXPECT_EQ(Build("--configuration retail --platform pc --locale es")
                .report["manifests"]
                .members.at(0)
                .key,
            "desktop.shipping.pc.dev.es");
  EXPECT_EQ(Build("--configuration retale").status, 2);
}

TEST_F(Configurations, LocaleOutranksRegionWhichOutranksPlatform) {
  for (const std::string tags : {"", "@pc", "@china", "@de", "@pc@china", "@2x"})
    Add("a" + tags + ".txt", "a" + tags);
  ASSERT_EQ(Build("--platform dev,pc,xbox --region dev,china --locale dev,de").status, 0);
  EXPECT_EQ(Cat("a.txt"), "a");
  EXPECT_EQ(Cat("a.txt", "--platform pc"), "a@pc");
  EXPECT_EQ(Cat("a.txt", "--platform xbox --region china"), "a@china");
  EXPECT_EQ(Cat("a.txt", "--platform pc --region china"), "a@pc@china");
  EXPECT_EQ(Cat("a.txt", "--platform pc --region china --locale de"), "a@de");
  EXPECT_THAT(Manifest("--locale de"), ElementsAre(Key("a.txt"), Key("a@2x.txt")));
  EXPECT_EQ(Manifest("--locale de")["a.txt"]["guid"].text, Manifest()["a.txt"]["guid"].text);
}

TEST_F(Configurations, ExistingLayoutsWorkThroughARule) {
  for (const std::string locale : {"de", "es", "es-MX"}) {
    Add("po/" + locale + ".po",
        "msgid \"a\"\nmsgstr \"in " + locale + "\"\n\nmsgid \"b\"\nmsgstr \"\"\n");
  }
  Add("voice/en/hello.txt", "hello");
  Add("voice/de/hello.txt", "hallo");
  Add("voice/de/decke.txt", "blanket");
  Build();
  Configure(std::string(kGameAxes) +
            "[[rule]]\nmatch = [\"po/{locale}.po\", \"voice/{locale}/**\"]\n");
  ASSERT_EQ(Build("--locale all").status, 0);
  EXPECT_THAT(Cat("po/{locale}.po", "--locale es_MX"), HasSubstr("in es-MX"));
  EXPECT_THAT(Cat("po/es.po", "--locale es"), AllOf(HasSubstr("in es"), Not(HasSubstr("MX"))));
  EXPECT_EQ(Cat("voice/hello.txt", "--locale de"), "hallo");
  EXPECT_THAT(Manifest("--locale en"), ElementsAre(Key("voice/hello.txt")));
  EXPECT_EQ(Shell("databuild locales --locale en,de").out,
            "en: has 1 of 3 localized assets\n  lacks po/{locale}.po (no fallback)\n  lacks "
            "voice/decke.txt (no fallback)\n"
            "de: has 3 of 3 localized assets\n  po/de.po has 1 untranslated string\n");
  EXPECT_EQ(Build("--locale all").Manifests(), CleanBuild("--locale all").Manifests());
}

TEST_F(Configurations, ALocaleFallsBackOnItsLanguage) {
  // The language has the higher number, so that no order of keys gives the right file by luck.
  Configure("[regions]\nchina = 1\n[locales]\nes_MX = 1\nes = 2\nes-419 = 3\nest = 4\n");
  for (const std::string tags : {"", "@es", "@china"})
    Add("ui" + tags + ".po", "msgid \"a\" msgstr \"ui" + tags + ".\" msgid \"b\" msgstr \"\"");
  Add("sign@es.png", Png(1));
  Add("a.item.json", R"({"icon": "sign.png"})");
  const std::string mexico = std::string(kShipping) + "--locale es_MX --region china";
  EXPECT_THAT(Build(mexico).Diagnostics(), ElementsAre());
  EXPECT_EQ(Manifest(mexico)["ui.po"]["source"].text, "ui@es.po");
  EXPECT_THAT(Cat("ui.po", "--locale es-419"), HasSubstr("ui@es."));
  EXPECT_THAT(Cat("ui.po", "--locale est"), HasSubstr("ui."));
  EXPECT_THAT(Shell("databuild explain ui.po " + mexico).out, HasSubstr("ui@es.po"));
  EXPECT_EQ(Shell("databuild locales --locale es_MX").out,
            "es_MX: has 2 of 2 localized assets\n  ui@es.po has 1 untranslated string\n");

  Add("ui@es_MX.po", R"(msgid "a" msgstr "ui@es_MX.")");
  Add("ui@es@china.po", R"(msgid "a" msgstr "ui@es@china.")");
  EXPECT_EQ(Manifest(mexico)["ui.po"]["source"].text, "ui@es_MX.po");
  EXPECT_THAT(Shell("databuild explain ui.po " + mexico).out, HasSubstr("ui@es_MX.po"));
  EXPECT_EQ(Manifest("--locale es")["ui.po"]["source"].text, "ui@es.po");
  EXPECT_EQ(Build("--locale all").Manifests(), CleanBuild("--locale all").Manifests());
}

TEST_F(Configurations, ALanguageThatIsNotDeclaredIsPointedOut) {
  Configure("[locales]\nes_MX = 1\n");
  for (const std::string tags : {"", "@es", "@2x"}) Add("a" + tags + ".txt", "a");
  const Built built = Build("--locale es_MX");
  EXPECT_EQ(built.status, 0);
  EXPECT_THAT(built.Diagnostics(), ElementsAre("a@es.txt:1 bad-tags"));
  EXPECT_THAT(built.err, HasSubstr("declare 'es' under [locales]"));
}

TEST_F(Configurations, ALocaleMayHaveAModifier) {
  Configure(R"([platforms]
pc = 1
[locales]
sr = 4
"sr@latin" = 3
sr_RS = 2
"sr_RS@latin" = 1
[[rule]]
match = "po/{locale}.po"
)");
  for (const std::string locale : {"sr", "sr@latin", "sr_RS"}) {
    Add("po/" + locale + ".po", R"(msgid "a" msgstr "b")");
    Add("a@2x@" + locale + "@pc.txt", locale);
  }
  ASSERT_THAT(Build("--locale all").Diagnostics(), ElementsAre());
  for (const auto& [locale, file] : std::map<std::string, std::string>{
           {"sr", "sr"}, {"sr@latin", "sr@latin"}, {"sr_RS@latin", "sr@latin"}}) {
    const std::string flags = "--platform pc --locale " + locale;
    auto manifest = Manifest(flags);
    EXPECT_THAT(manifest, ElementsAre(Key("a@2x.txt"), Key("po/{locale}.po")));
    EXPECT_EQ(manifest["po/{locale}.po"]["source"].text, "po/" + file + ".po");
    EXPECT_EQ(Cat("a@2x.txt", flags), file);
  }
}

TEST_F(Configurations, ARegionCanExcludeAnAsset) {
  Add("skull.png", Png(1));
  Add("skull@de.png", Png(2));
  Add("skull.png.meta", "exclude_regions = [\"china\"]");
  const std::string flags = "--region all --locale de";
  ASSERT_EQ(Build(flags).status, 0);
  EXPECT_THAT(Manifest("--region china --locale de"), ElementsAre());
  EXPECT_THAT(Manifest("--region global --locale de"), ElementsAre(Key("skull.png")));
  Add("a.item.json", R"({"icon": "skull.png"})");
  EXPECT_THAT(Build(flags), FailsWith({"a.item.json:1 excluded"}));
  Add("skull@china.png", Png(3));
  EXPECT_EQ(Build(flags).status, 0);
  EXPECT_EQ(Manifest("--region china --locale de")["skull.png"]["source"].text, "skull@china.png");
}

using Stages = Game;

TEST_F(Stages, EarlierOnesStayOutWithAllThatBelongsToThem) {
  Configure(std::string(kGameAxes) + "[[rule]]\nmatch = \"wip/**\"\nstage = \"development\"\n");
  Add("wip/broken.png", "not yet");
  Add("wip/robot.gltf", Gltf("robot.bin", DataUri(Png(1))));
  Add("wip/robot.bin", TriangleBuffer(0));
  Add("wip/m.material.json", R"({"shaders": ["s.frag"]})");
  Add("wip/s.frag", Frag("", "1"));
  Add("next.item.json", R"({"$stage": "future"})");
  Add("next@de.item.json", "{}");
  Add("now.item.json", R"({"concept_art": "wip/broken.png"})");
  ASSERT_EQ(Build("--environment future,shipping --locale de").status, 0);
  EXPECT_THAT(Manifest("--environment future --locale de"),
              ElementsAre(Key("next.item.json"), Key("now.item.json")));
  EXPECT_THAT(Manifest("--environment shipping --locale de"), ElementsAre(Key("now.item.json")));
}

TEST_F(Stages, AReferenceToOneIsAnErrorThatPrintsTheChain) {
  Add("game.package.json", R"({"roots": ["menu.item.json"]})");
  Add("menu.item.json", R"({"related": ["shop.item.json"]})");
  Add("shop.item.json", "{\n\"related\": [\"next.item.json\"]}");
  Add("next.item.json", "{}");
  ASSERT_EQ(Ship().status, 0);
  const std::string shipped = BundleDigests();
  const Bytes manifest = StoredManifest("shipping");
  Add("next.item.json", R"({"$stage": "future"})");
  for (int run = 0; run < 2; ++run) {
    const Built built = Ship();
    EXPECT_THAT(built, FailsWith({"shop.item.json:2 stage"}));
    EXPECT_THAT(built.err, HasSubstr("menu.item.json -> shop.item.json -> next.item.json"));
  }
  EXPECT_EQ(BundleDigests(), shipped);
  EXPECT_EQ(StoredManifest("shipping"), manifest);
  EXPECT_EQ(Build("--environment development,future").status, 0);
}

TEST_F(Stages, AWeakReferenceToOneLeavesNoTrace) {
  Add("now.item.json", R"({"name": "now"})");
  ASSERT_EQ(Ship().status, 0);
  const std::string without = BundleDigests();
  Add("now.item.json", R"({"name": "now", "sequel": "next.item.json"})");
  Add("next.item.json", R"({"$stage": "future"})");
  ASSERT_EQ(Ship().status, 0);
  EXPECT_EQ(BundleDigests(), without);
  EXPECT_THAT(Cat("now.item.json", std::string(kShipping) + "--as-json"),
              HasSubstr(R"("sequel": null)"));
}

}  // namespace
}  // namespace databuild::testing
