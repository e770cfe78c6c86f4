// Budgets, requirements, owners, and reports for CI.
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Validation, AnAnnotationChecksItsTargetWithoutCompilingItsHolder) {
  const TestProject project;
  project.Write("schemas/a.ddl",
                "class D { @owner(\"ui\") @require(\"width <= 8\") ref<Texture> icon; }\nasset "
                "Item = 0x100 { D; }");
  project.Add("icon.png", Png(1, 8));
  project.Add("a.item.json", "{\n\"icon\": \"icon.png\"}");
  project.Add("heir.item.json", R"({"$base": "a.item.json"})");
  ASSERT_EQ(project.Build("--environment all").status, 0);

  project.Add("icon.png", Png(1, 16));
  for (const int64_t runs : {1, 0}) {
    const Built built = project.Build("--environment all");
    EXPECT_THAT(built, FailsWith({"a.item.json:2 requirement", "heir.item.json:1 requirement"}));
    EXPECT_THAT(built.err,
                HasSubstr("'icon.png', in 'icon': width is 16, which misses width <= 8\n"));
    EXPECT_THAT(built.err, HasSubstr("  owner: ui\n"));
    EXPECT_EQ(built.Count("compiled"), runs);
    EXPECT_EQ(built.report["withheld"].items.size(), 2U);
  }
  project.Add("icon.png.meta", "texture.max_size = 8");
  EXPECT_THAT(project.Build(), Compiles({"icon.png"}));
}

TEST(Validation, RulesSetBudgetsAndCheckSlots) {
  const std::string rules = R"([[rule]]
match = "**"
require = ["normal: normal_map == true", "triangles <= 0"]
expect = "width < 4"
)";
  const TestProject project(rules);
  project.Add("bumps.png", Png(1));
  project.Add("bumps.png.meta", "texture.normal_map = false");
  project.Add("s.frag", Frag("layout(binding = 0) uniform sampler2D normal;", "1"));
  project.Add("m.material.json",
              "{\"shaders\": [\"s.frag\"],\n\"textures\": {\"normal\": \"bumps.png\"}}");
  project.Add("ship.gltf", Gltf("ship.bin"));
  project.Add("ship.bin", TriangleBuffer(0));
  EXPECT_THAT(project.Build(),
              FailsWith({"bumps.png:1 requirement", "m.material.json:2 requirement",
                         "ship.gltf:1 requirement"}));

  project.Add("bumps.png.meta", "texture.normal_map = true");
  project.Configure(rules + "[[rule]]\nmatch = \"ship.*\"\nrequire = \"triangles <= 1\"\n");
  const Built warned = project.Build();
  EXPECT_THAT(warned, Compiles({"bumps.png"}));
  EXPECT_THAT(warned.Diagnostics(), ElementsAre("bumps.png:1 requirement"));
  EXPECT_THAT(project.Build("--strict"), FailsWith({"bumps.png:1 requirement"}));

  project.Configure("[[rule]]\nmatch = \"*.png\"\nrequire = \"widht <= 9\"\n");
  EXPECT_THAT(project.Build().err, HasSubstr("did you mean 'width'?"));
  project.Configure("[[rule]]\nmatch = \"*.png\"\nrequire = \"width = 9\"\n");
  EXPECT_THAT(project.Build(), FailsWith({"databuild.toml:5 bad-requirement"}));
}

TEST(Validation, ATypeTakesOnlyTheTagsThatItDeclares) {
  const TestProject project("[platforms]\npc = 1\n[locales]\nde = 1\n");
  project.Write("schemas/a.ddl",
                "class D { int32 n; }\nasset Item = 0x100 { D; specializes locale; }");
  for (const char* name : {"a.item.json", "a@de.item.json", "a@pc.item.json"})
    project.Add(name, "{}");
  EXPECT_THAT(project.Build("--platform pc --locale de"), FailsWith({"a@pc.item.json:1 bad-tags"}));
}

TEST(Validation, ReportsForCiKeepUsersTextAsText) {
  const TestProject project("owner = \"<art> & co\"\n");
  project.Add("a ]]>\"&\x01.png", "broken");
  project.Shell("ln -s gone assets/link");
  EXPECT_EQ(project.Build("--junit out/j.xml --sarif out/s.sarif").status, 1);
  const Outcome read = project.Run({"/usr/bin/python3", "-c", R"(
import json, urllib.parse, xml.etree.ElementTree as xml
suites = xml.parse('out/j.xml').getroot()
print(suites.get('tests'), suites.get('failures'), suites[0].get('name'))
print(suites.find('.//*[failure]').get('name'), suites.find('.//failure').get('type'))
for result in json.load(open('out/s.sarif'))['runs'][0]['results']:
    uri = result['locations'][0]['physicalLocation']['artifactLocation']['uri']
    print(result['level'], result['ruleId'], ascii(urllib.parse.unquote(uri)), result['properties']['owner'])
)"});
  EXPECT_EQ(read.out,
            "2 1 <art> & co\na ]]>\"&\\x01.png texture-unknown-format\n"
            "warning windows-name 'assets/a ]]>\"&\\x01.png' <art> & co\n"
            "warning link-skipped 'assets/link' <art> & co\n"
            "error texture-unknown-format 'assets/a ]]>\"&\\x01.png' <art> & co\n")
      << read.err;
}

}  // namespace
}  // namespace databuild::testing
