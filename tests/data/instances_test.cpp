#include <fmt/core.h>

#include "core/digest.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kSchema = R"(
enum Rarity { common, @former("scarce") rare }
flags Use { eat, wear }
class Stats { int32 health = 100; float32 speed = 5.5 @range(0, 9.1); }
class Effect { uint8 power; }
@former("Shine") class Glow : Effect { ref<Texture> what; }
class Say : Effect { string what; }
union Prize { int gold; ref<Item> item; }
class Node { Node? next; }
class ItemData {
  @former("title") @length(0, 8) string name;
  Rarity rarity;
  Use use;
  Stats stats;
  uint64 serial;
  color tint;
  set<string> tags;
  map<string, int> resist;
  Effect effect;
  Prize prize;
  Node? chain;
  ref<Texture> icon;
  array<ref<Item>> related;
  weakref<Item> sequel;
  scope editor: string comment;
}
class KitData { @required @owner("kits") string name; array<ref<Item>> items; scope server: int odds; }
asset Item = 0x100 { ItemData; specializes locale; }
asset Kit = 0x101 { KitData; dependson Item; }
)";

class Data : public ::testing::Test {
 protected:
  Data() { project.Write("schemas/game.ddl", kSchema); }

  void EditSchema(const std::string& from, const std::string& to) const {
    std::string text = project.Read("schemas/game.ddl");
    project.Write("schemas/game.ddl", text.replace(text.find(from), from.size(), to));
  }
  Json Compiled(const std::string& path) const {
    const Result<Json> value = ParseJson(project.Cat(path, "--as-json"));
    return value.ok() ? *value : Json();
  }
  std::string FieldOf(const std::string& path, const std::string& field) const {
    return WriteJson(Compiled(path)[field]);
  }
  std::string GuidOf(const std::string& path) const {
    return WriteJson(project.Manifest()[path]["guid"]);
  }
  void Builds(const std::string& flags = "") const {
    const Built built = project.Build(flags);
    ASSERT_EQ(built.status, 0) << built.err;
  }
  std::string Python(const std::string& script) const {
    const Outcome outcome = project.Run({"/usr/bin/python3", "-c", script});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  TestProject project;
};

TEST_F(Data, SpellingDoesNotChangeTheBytes) {
  project.Add("a.item.json",
              R"({"name": "x", "rarity": "rare", "use": ["eat", "wear"], "tags": ["a", "b"],
      "stats": {"health": 5, "speed": 5.0}, "tint": [1, 0, 0], "resist": {"a": 1, "b": 2}})");
  project.Add("b.ITEM.json",
              "\xEF\xBB\xBF// note\r\n"
              R"({"$schema": "x", "resist": {"b": 2, "a": 1}, "tint": "#ff0000ff",
      "stats": {"speed": 5, /* whole */ "health": 5.0,}, "tags": ["b", "a", "b"],
      "use": ["wear", "eat"], "rarity": "scarce", "title": "x"})");
  const Outcome built = project.Shell(
      "localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 && export LOCPATH=$PWD LC_ALL=de_DE.UTF-8 && "
      "test $(locale decimal_point) = , && databuild --sourcepull --compile all");
  ASSERT_EQ(built.status, 0) << built.err;
  EXPECT_EQ(project.Cat("a.item.json"), project.Cat("b.ITEM.json"));
  EXPECT_EQ(FieldOf("b.ITEM.json", "stats"), R"({"health": 5, "speed": 5})");
}

TEST_F(Data, KeepsNumbersExactly) {
  project.Add("a.item.json", R"({"serial": 18446744073709551615, "stats": {"speed": 9.1}})");
  Builds();
  EXPECT_EQ(FieldOf("a.item.json", "serial"), "18446744073709551615");
  EXPECT_EQ(FieldOf("a.item.json", "stats"), R"({"health": 100, "speed": 9.1})");
}

TEST_F(Data, NamesANumberThatIsNotFinite) {
  for (const std::string word : {"NaN", "Infinity", "-Infinity", "+Infinity", "-nan", "inf"}) {
    project.Add("a.item.json", "{\n\"stats\": {\"speed\": " + word + "}}");
    EXPECT_THAT(project.Build().err, HasSubstr("a.item.json:2:20: error[json-syntax]: '" + word +
                                               "' is not a number that JSON can hold"));
  }
  project.Add("a.item.json", R"({"name": info})");
  EXPECT_THAT(project.Build().err, HasSubstr("expected a value"));
  project.Add("a.item.json", R"({"stats": {"speed": 1e999}})");
  EXPECT_THAT(project.Build().err, HasSubstr("1e999"));
}

TEST_F(Data, ReportsEveryMistakeInAFile) {
  project.Add("a.item.json", R"({"stats": {"helth": 1, "speed": 10},
"serial": 5.5,
"prize": {"gold": "5"},
"effect": {"power": 300},
"rarity": "rar",
"name": "ééééééééé"})");
  project.Add("b.kit.json", "{}");
  const Built built = project.Build();
  EXPECT_EQ(built.Diagnostics().size(), 8);
  for (const char* text :
       {"a.item.json:1:12: error[data-field]: Stats has no field 'helth'", "did you mean 'health'?",
        ":1:33: error[data-range]: 'speed' is 10, which is out of its range",
        ":2:11: error[data-type]: 'serial' must be a whole number, not 5.5",
        ":3:19: error[data-type]: 'gold' must be a whole number, not a string",
        ":4:21: error[data-range]: 'power' is 300, which does not fit uint8",
        ":5:11: error[data-enum]: 'rarity' is 'rar', which is not in Rarity",
        ":6:9: error[data-length]: 'name' has 9 characters",
        "b.kit.json:1:1: error[data-required]: 'name' is required", "kits"}) {
    EXPECT_THAT(built.err, HasSubstr(text));
  }
}

TEST_F(Data, RefusesBadFiles) {
  std::string deep = "null";
  for (int i = 0; i < 70; ++i) deep = R"({"next": )" + deep + "}";
  project.Add("a.item.json", "[]");
  project.Add("b.item.json", R"({"name": "a", "name": "b"})");
  project.Add("c.item.json", R"({"name": "a", "title": "b"})");
  project.Add("d.item.json", R"({"chain": )" + deep + "}");
  project.Add("e.item.json", R"({"$stage": "soon"})");
  project.Add("f.item.json", R"({"effect": {"$type": "Stats"}})");
  project.Add("g.item.json", R"({"$base": "g.item.json"})");
  project.Add("h.item.json", R"({"icon": "none.png"})");
  EXPECT_THAT(project.Build(), FailsWith({"a.item.json:1 data-type", "b.item.json:1 duplicate-key",
                                          "c.item.json:1 duplicate-key", "d.item.json:1 too-deep",
                                          "e.item.json:1 data-stage", "f.item.json:1 data-class",
                                          "g.item.json:1 cycle", "h.item.json:1 missing-file"}));
}

TEST_F(Data, ReferencesMayFormCyclesButMustHaveTheirType) {
  project.Add("a.item.json", R"({"related": ["b.item.json"], "sequel": "none.item.json"})");
  project.Add("b.item.json", R"({"related": ["/a.item.json"]})");
  Builds();
  EXPECT_EQ(FieldOf("a.item.json", "related"), "[" + GuidOf("b.item.json") + "]");
  EXPECT_EQ(FieldOf("a.item.json", "sequel"), "null");
  project.Add("c.kit.json", R"({"name": "c", "items": ["t.png"]})");
  project.Add("t.png", Png(1));
  const Built built = project.Build();
  EXPECT_THAT(built, FailsWith({"c.kit.json:1 wrong-type"}));
  EXPECT_THAT(built.err, HasSubstr("is of type Texture, where Item is needed"));
}

TEST_F(Data, HeirsMergeWithTheirBases) {
  project.Add("base/t.png", Png(1));
  project.Add("t.png", Png(2));
  project.Add("base/a.item.json",
              R"({"$stage": "development", "icon": "t.png", "tags": ["a"], "stats": {"health": 1},
      "resist": {"fire": 1, "ice": 2}, "effect": {"$type": "Shine", "power": 4}, "prize": {"gold": 3}})");
  project.Add("b.item.json", R"({"$base": "base/a.item.json", "tags": ["b"], "stats": {"speed": 2},
      "resist": {"ice": null, "acid": 3}, "effect": {"what": "t.png"}})");
  project.Add(
      "c.item.json",
      R"({"$base": "b.item.json", "effect": {"$type": "Say"}, "prize": {"item": "b.item.json"}})");
  project.Add("d.item.json", R"({"$base": "c.item.json", "effect": {"what": "not a path"}})");
  Builds();
  EXPECT_EQ(FieldOf("d.item.json", "icon"), GuidOf("base/t.png"));
  EXPECT_EQ(FieldOf("d.item.json", "tags"), R"(["b"])");
  EXPECT_EQ(FieldOf("d.item.json", "stats"), R"({"health": 1, "speed": 2})");
  EXPECT_EQ(FieldOf("d.item.json", "resist"), R"({"acid": 3, "fire": 1})");
  EXPECT_EQ(FieldOf("d.item.json", "prize"), R"({"item": )" + GuidOf("b.item.json") + "}");
  EXPECT_EQ(FieldOf("d.item.json", "effect"),
            R"({"$type": "Say", "power": 0, "what": "not a path"})");
  EXPECT_EQ(FieldOf("b.item.json", "effect"),
            R"({"$type": "Glow", "power": 4, "what": )" + GuidOf("t.png") + "}");

  project.Add("e.item.json", R"({"$base": "b.item.json", "effect": {"what": "none.png"}})");
  project.Add("f.item.json", R"({"$base": "b.item.json", "effect": {"what": "b.item.json"}})");
  EXPECT_THAT(project.Build(),
              FailsWith({"e.item.json:1 data-reference", "f.item.json:1 data-reference"}));
}

TEST_F(Data, AFaultInABaseIsPlacedAtBase) {
  project.Add("a.item.json", "{\n\n\"serial\": -1}");
  project.Add("b.item.json", "{\n\"$base\": \"a.item.json\"}");
  const Built built = project.Build();
  EXPECT_THAT(built, FailsWith({"a.item.json:3 data-range", "b.item.json:2 data-range"}));
  EXPECT_THAT(built.err, HasSubstr("in the base 'a.item.json', line 3: 'serial' is -1"));
}

TEST_F(Data, ChainsMayBeLong) {
  project.Add("0.item.json", R"({"serial": 7})");
  for (int i = 1; i <= 200; ++i) {
    project.Add(fmt::format("{}.item.json", i),
                fmt::format(R"({{"$base": "{}.item.json"}})", i - 1));
  }
  Builds();
  EXPECT_EQ(FieldOf("200.item.json", "serial"), "7");
}

TEST_F(Data, AFileMayHaveManyReferences) {
  Json paths = Json::Array();
  for (int i = 40; i > 0; --i) {
    project.Add(fmt::format("{}.item.json", i), "{}");
    paths.Push(fmt::format("{}.item.json", i));
  }
  project.Add("all.item.json", WriteJson(Json::Object().Add("related", paths)));
  Builds();
  std::map<std::string, Json> manifest = project.Manifest();
  for (Json& path : paths.items) path = manifest[path.text]["guid"];
  EXPECT_EQ(FieldOf("all.item.json", "related"), WriteJson(paths));
}

TEST_F(Data, EditsRebuildOnlyWhatTheyReach) {
  project.Add("t.png", Png(1));
  project.Add("base.item.json", R"({"icon": "t.png"})");
  project.Add("heir.item.json", R"({"$base": "base.item.json", "name": "heir"})");
  project.Add("other.item.json", R"({"related": ["base.item.json"]})");
  project.Add("near.kit.json", R"({"name": "near", "items": ["heir.item.json"]})");
  project.Add("far.kit.json", R"({"name": "far", "items": ["other.item.json"]})");
  Builds();
  project.Add("base.item.json", R"({"icon": "t.png", "serial": 1})");
  EXPECT_THAT(project.Build(), Compiles({"base.item.json", "heir.item.json", "near.kit.json"}));
  project.Add("t.png", Png(2));
  EXPECT_THAT(project.Build(), Compiles({"t.png"}));
  EditSchema("class Stats", "// A note.\n@description(\"Numbers.\") class Stats");
  EXPECT_THAT(project.Build(), CompilesNothing());
  EditSchema("int odds", "int odds = 2");
  const Built built = project.Build();
  EXPECT_THAT(built, Compiles({"far.kit.json", "near.kit.json"}));
  EXPECT_EQ(built.Manifests(), project.CleanBuild().Manifests());
}

TEST_F(Data, SectionsFollowTheEnvironmentAndTarget) {
  project.Configure("[targets.client]\n[targets.host]\nserver = true\n");
  project.Add("a.item.json", R"({"comment": "for editors"})");
  project.Add("b.kit.json", R"({"name": "b", "odds": 1684234849})");
  Builds();
  EXPECT_THAT(project.Cat("a.item.json"), HasSubstr("for editors"));
  EXPECT_THAT(project.Cat("b.kit.json"), HasSubstr("abcd"));
  Builds("--environment future");
  EXPECT_THAT(project.Build("--environment shipping"), CompilesNothing());
  EXPECT_THAT(project.Cat("a.item.json", "--environment shipping"), Not(HasSubstr("for editors")));
  EXPECT_THAT(project.Cat("b.kit.json", "--environment shipping"), Not(HasSubstr("abcd")));
  const std::string host = "--environment shipping --targetplatform host";
  EXPECT_THAT(project.Build(host), Compiles({"b.kit.json"}));
  EXPECT_THAT(project.Cat("b.kit.json", host), HasSubstr("abcd"));
}

TEST_F(Data, MessagePackGoesInAndOut) {
  project.Add("t.png", Png(1));
  project.Add("a.item.json",
              R"({"serial": 9007199254740993, "stats": {"speed": 0.1}, "icon": "t.png"})");
  Python(
      "import json, msgpack\n"
      "open('assets/b.item.msgpack', "
      "'wb').write(msgpack.packb(json.load(open('assets/a.item.json'))))");
  Builds();
  EXPECT_EQ(project.Cat("a.item.json"), project.Cat("b.item.msgpack"));
  project.Write("out", project.Cat("a.item.json", "--as-msgpack"));
  EXPECT_EQ(Python("import msgpack\nv = msgpack.unpackb(open('out', "
                   "'rb').read())\nprint(v['serial'], v['stats'])"),
            "9007199254740993 {'health': 100, 'speed': 0.1}\n");
}

TEST_F(Data, MovingAFileRewritesOnlyThePathsToIt) {
  project.Add("a.item.json", "{}");
  project.Add("b.item.json",
              "// a.item.json\r\n"
              R"({"$base": "a.item.json", "comment": "a.item.json", "sequel":"/a.item.json",})");
  Python(
      "import msgpack\nopen('assets/c.kit.msgpack', 'wb').write(msgpack.packb({'name': 'c', "
      "'items': ['a.item.json']}))");
  Builds();
  const Outcome moved = project.Shell("databuild mv a.item.json sub/z.item.json");
  ASSERT_EQ(moved.status, 0) << moved.err;
  EXPECT_EQ(
      project.Read("assets/b.item.json"),
      "// a.item.json\r\n"
      R"({"$base": "sub/z.item.json", "comment": "a.item.json", "sequel":"/sub/z.item.json",})");
  EXPECT_EQ(
      Python("import msgpack\nprint(msgpack.unpackb(open('assets/c.kit.msgpack', 'rb').read()))"),
      "{'name': 'c', 'items': ['sub/z.item.json']}\n");
}

TEST_F(Data, JsonSchemasAgreeWithTheBuilder) {
  const std::vector<std::pair<std::string, std::string>> good = {
      {"item",
       R"({"title": "x", "rarity": "scarce", "use": ["eat"], "tint": "#00ff00", "icon": null})"},
      {"item",
       R"({"effect": {"$type": "Say", "what": "hi"}, "prize": {"gold": 5.0}, "chain": {"next": {}}})"},
      {"kit", R"({"name": "k", "$stage": "future"})"},
      {"kit", R"({"$base": "good2.kit.json"})"}};
  const std::vector<std::pair<std::string, std::string>> bad = {
      {"item", R"({"stats": {"helth": 1}})"},
      {"item", R"({"stats": {"speed": 10}})"},
      {"item", R"({"effect": {"power": 300}})"},
      {"item", R"({"name": "far too long"})"},
      {"item", R"({"prize": {}})"},
      {"item", R"({"tint": [1, 2]})"},
      {"item", R"({"effect": {"$type": "Effect", "what": "x"}})"},
      {"kit", "{}"}};
  std::set<std::string> expected, refused;
  for (size_t i = 0; i < good.size(); ++i)
    project.Add(fmt::format("good{}.{}.json", i, good[i].first), good[i].second);
  for (size_t i = 0; i < bad.size(); ++i) {
    project.Add(*expected.insert(fmt::format("bad{}.{}.json", i, bad[i].first)).first,
                bad[i].second);
  }
  const Built built = project.Build();
  for (const Json& said : built.report["diagnostics"].items) refused.insert(said["path"].text);
  EXPECT_EQ(refused, expected);

  ASSERT_EQ(project.Shell("databuild schema json --out out").status, 0);
  std::string listed;
  for (const std::string& path : expected) listed += path + "\n";
  EXPECT_EQ(Python(R"(import json, os, jsonschema
for name in sorted(os.listdir('assets')):
    schema = json.load(open('out/' + name.split('.')[1] + '.schema.json'))
    jsonschema.Draft7Validator.check_schema(schema)
    if not jsonschema.Draft7Validator(schema).is_valid(json.load(open('assets/' + name))):
        print(name))"),
            listed);
}

// When this changes, raise versions["builder"] in builders/data/data_builder.cpp.
TEST_F(Data, Golden) {
  project.Add("a.item.json",
              R"({"name": "Sword", "use": "wear", "tags": ["x"], "resist": {"ice": 1},
      "effect": {"$type": "Say", "what": "hi"}, "related": ["a.item.json"], "comment": "note"})");
  Builds("--environment development,shipping");
  EXPECT_THAT((std::vector{Hash128(project.Cat("a.item.json")).Hex(),
                           Hash128(project.Cat("a.item.json", "--environment shipping")).Hex()}),
              ElementsAre("d7484d8985db9340629a4da2778d89d5", "b949ab087fda831a765e68059bf45e19"));
}

}  // namespace
}  // namespace databuild::testing
