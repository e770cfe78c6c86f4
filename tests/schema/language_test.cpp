#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "schema/fingerprint.h"
#include "schema/load_schema.h"
#include "schema/msgpack.h"

namespace databuild::schema {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<Schema> Compile(const std::string& text) {
  return CompileSchema({{"a.ddl", text}}, {"Texture"}, "schemas");
}

Schema Valid(const std::string& text) {
  Result<Schema> schema = Compile(text);
  if (!schema.ok()) throw std::runtime_error(Format(schema.error()));
  return *std::move(schema);
}

std::string Refusal(const std::string& text) {
  const Result<Schema> schema = Compile(text);
  if (schema.ok()) return "accepted";
  const Diagnostic& error = schema.error();
  return fmt::format("{}:{} {}: {}; {}", error.at.line, error.at.column, error.code, error.cause,
                     error.fix);
}

std::string Repeat(const std::string& text, int times) {
  std::string repeated;
  for (int i = 0; i < times; ++i) repeated += text;
  return repeated;
}

constexpr const char* kEverything = R"ddl(
namespace game::items;
enum Rarity { common, @former("scarce") rare = 5, epic, }
flags Use { none = 0, eat, throw_ = 1 << 3, wear, any = eat | wear }
@former("Figure") class Shape { float scale = 1; }
class Circle : Shape { double radius = .5; }
union Prize { int gold; string title; }
/* a comment */ @owner("items") @description("A thing.")
class ItemData {
  @required @secret string name @length(1, 20);
  uint8 level = 3 @range(1, null);
  @require("width <= 128") @expect("mips == true") @owner("ui") ref<Texture> icon;
  scope server:
  Prize? prize = {title: "x"};
  scope editor:
  map<Rarity, set<int>> table = {epic: [2, 1]};
  scope all:
  string date;
}
asset Item = 0x100 { ItemData; specializes locale, region; dependson Texture; package ships date; }
)ddl";

TEST(Language, ResolvesEveryConstruct) {
  const Schema schema = Valid(kEverything);
  std::vector<int64_t> values;
  for (const Enum& declared : schema.enums) {
    for (const EnumValue& value : declared.values) values.push_back(value.value);
  }
  EXPECT_THAT(values, ElementsAre(0, 5, 6, 0, 1, 8, 16, 17));
  EXPECT_THAT(schema.classes[0].former_names, ElementsAre("game.items.Figure"));
  EXPECT_THAT(schema.classes[0].descendants, ElementsAre(1));
  EXPECT_EQ(schema.classes[1].inherited_fields, 1);
  EXPECT_EQ(WriteJson(schema.classes[1].fields[0].default_value), "1");

  const std::vector<Field>& fields = schema.classes[2].fields;
  EXPECT_TRUE(fields[0].required && fields[0].secret);
  EXPECT_EQ(fields[0].length_max, 20);
  EXPECT_EQ(fields[0].owner, "items");
  EXPECT_TRUE(fields[1].range_max.is_null());
  ASSERT_EQ(fields[2].requirements.size(), 2);
  EXPECT_EQ(fields[2].requirements[1].severity, Severity::kWarning);
  EXPECT_EQ(fields[2].requirements[0].owner, "ui");
  EXPECT_EQ(fields[3].scope, Scope::kServer);
  EXPECT_EQ(fields[4].scope, Scope::kEditor);
  EXPECT_EQ(fields[5].scope, Scope::kAll);

  const AssetType& asset = schema.assets[0];
  EXPECT_EQ(asset.name, "game.items.Item");
  EXPECT_EQ(asset.short_name, "Item");
  EXPECT_EQ(asset.id, 0x100);
  EXPECT_EQ(asset.file, "schemas/a.ddl");
  EXPECT_THAT(asset.specializes, ElementsAre("locale", "region"));
  EXPECT_EQ(asset.package.value_or(PackageFields{}).ships, "date");
}

TEST(Language, DefaultsAreCanonical) {
  const std::pair<std::string, std::string> cases[] = {
      {"float x = 0.1f", "0.1"},
      {"float x = 16777217", "16777216"},
      {"uint64 x = 0xFFFFFFFFFFFFFFFF", "18446744073709551615"},
      {"int64 x = -9223372036854775808", "-9223372036854775808"},
      {"quat x", "[0, 0, 0, 1]"},
      {"mat3 x", "[1, 0, 0, 0, 1, 0, 0, 0, 1]"},
      {"colour x", "[1, 1, 1, 1]"},
      {"color x = #FF0033", "[1, 0, 0.2, 1]"},
      {"vec2 x = (1, -2.5)", "[1, -2.5]"},
      {"E x", R"("b")"},
      {"E x = E::a", R"("a")"},
      {"F x = two | one", R"(["one", "two"])"},
      {"set<int> x = {10, -1, 9, 10}", "[-1, 9, 10]"},
      {"set<E> x = [b, a]", R"(["a", "b"])"},
      {"map<uint8, bool> x = {10: true, 9: false}", R"({"9": false, "10": true})"},
      {"array<string> x = {}", "[]"},
      {"U x", R"({"n": 7})"},
      {"B? x", "null"},
      {"B x", R"({"$type": "B", "n": 1})"},
      {"B x = {$type: D, s = \"\\u00e9\"}", R"({"$type": "D", "n": 1, "s": "é"})"},
  };
  for (const auto& [field, canonical] : cases) {
    const Schema schema = Valid("class A { " + field + R"(; }
        enum E { b = 2, a = -1 } flags F { one, two } union U { int n = 7; }
        class B { int n = 1; } class D : B { string s; })");
    EXPECT_EQ(WriteJson(schema.classes[0].fields[0].default_value), canonical) << field;
  }
}

TEST(Language, FilesSeeEachOtherInAnyOrder) {
  const SchemaFile a{"sub/a.ddl",
                     "import \"../b.ddl\"; import \"b.ddl\"; namespace n { class A { B b; } }"};
  const SchemaFile b{"b.ddl", "\xEF\xBB\xBFimport \"sub/a.ddl\";\r\nclass B { n.A? a; }\r\n"};
  for (const std::vector<SchemaFile>& files : {std::vector{a, b}, std::vector{b, a}}) {
    const Result<Schema> schema = CompileSchema(files, {});
    ASSERT_TRUE(schema.ok()) << Format(schema.error());
    EXPECT_EQ(schema->classes[1].name, "n.A");
    EXPECT_EQ(schema->classes[1].file, "sub/a.ddl");
  }
}

TEST(Language, ErrorsGivePlaceCauseAndFix) {
  const std::pair<std::string, std::string> cases[] = {
      {"class A {\n  int x\n}", "3:1 schema-syntax: expected ';', found '}'; write ';' before it"},
      {"clas A {}",
       "1:1 schema-syntax: 'clas' is not a kind of declaration; did you mean 'class'?"},
      {"/* open", "1:1 schema-syntax: this comment never ends; close it with */"},
      {"import \"aa.ddl\";",
       "1:8 schema-import: 'aa.ddl' is not in the schemas folder; did you mean 'a.ddl'?"},
      {"class A { strng x; }", "1:11 schema-name: unknown type 'strng'; did you mean 'string'?"},
      {"namespace n { class B {} } class A { B x; }",
       "1:38 schema-name: unknown type 'B'; did you mean 'n.B'?"},
      {"class A { Texture x; }",
       "1:11 schema-name: unknown type 'Texture'; to refer to an asset, write ref<Texture>"},
      {"class A { ref<Textur> x; }",
       "1:15 schema-name: unknown asset type 'Textur'; did you mean 'Texture'?"},
      {"class A { map<int> x; }",
       "1:11 schema-type: 'map' takes two arguments; write map<Key, Value>"},
      {"class A { map<float, int> x; }",
       "1:15 schema-type: 'float' cannot be a map's key; use a string, an integer or an enum"},
      {"enum E {}", "1:6 schema-type: enum E is empty; give it at least one member"},
      {"enum E { a, b = 0 }",
       "1:13 schema-duplicate: 'a' and 'b' are both 0; change one, or use @former for a second "
       "name"},
      {"class A { int x; }\nclass B : A { @former(\"x\") int y; }",
       "2:32 schema-duplicate: 'x' is already declared at schemas/a.ddl:1; rename one of them"},
      {"class A : B {} class B : A {}",
       "1:7 schema-cycle: A derives from itself; remove one of the bases"},
      {"class A { U u; } union U { int n; A a; }",
       "1:37 schema-cycle: A contains itself through 'a'; hold it in an optional or an array that "
       "is empty by default"},
      {"class A { A? a = {}; }",
       "1:14 schema-cycle: A contains itself through 'a'; hold it in an optional or an array that "
       "is empty by default"},
      {"class A { uint8 x = 300; }",
       "1:21 schema-value: 'x' is 300, which does not fit uint8; use a number from 0 to 255"},
      {"class A { int x = 0 @range(1, 9); }",
       "1:19 schema-value: 'x' is 0, which is out of its range; it must be from 1 to 9"},
      {"class A { ref<Texture> x = \"a.png\"; }",
       "1:28 schema-value: 'x' cannot name an asset by default; set it in a $base instead"},
      {"class A { @rang(1, 2) int x; }",
       "1:11 schema-annotation: @rang is not an annotation; did you mean 'range'?"},
      {"class A { @range(2, 1) int x; }",
       "1:11 schema-annotation: @range has a minimum above its maximum; swap them"},
      {"class A { @require(\"a < 1\") int x; }",
       "1:11 schema-annotation: @require is for fields that hold references; remove it"},
      {"class A {} asset X = 15 { A; }",
       "1:22 schema-asset: this type id is out of range; use one from 0x10 to 0xFFF"},
      {"class A {} asset X = 16 { A; } asset Y = 0x10 { A; }",
       "1:42 schema-duplicate: 0x10 is already the id of X; give each asset type its own id"},
      {"class A {} asset texture = 16 { A; }",
       "1:18 schema-duplicate: there is already an asset type 'Texture'; choose a name that "
       "differs in more than letter case and namespace"},
      {"class A { int n; } asset X = 16 { A; package key n; }",
       "1:50 schema-asset: 'n' is not a string; name a string field"},
  };
  for (const auto& [text, refusal] : cases) EXPECT_EQ(Refusal(text), refusal) << text;
}

TEST(Language, RefusesWhatNestsOrGrowsTooFar) {
  EXPECT_THAT(Refusal("class A { " + Repeat("array<", 10000)), HasSubstr("too-deep"));
  EXPECT_THAT(Refusal("class A { int x = " + Repeat("[", 10000)), HasSubstr("too-deep"));
  EXPECT_THAT(Refusal(Repeat("namespace a {", 10000)), HasSubstr("too-deep"));
  std::string bases = "class C200 {}", members = bases, doubling = "class C30 { int x; }";
  for (int i = 0; i < 200; ++i) {
    bases += fmt::format("class C{} : C{} {{}}", i, i + 1);
    members += fmt::format("class C{} {{ C{} a; }}", i, i + 1);
    if (i < 30) doubling += fmt::format("class C{0} {{ C{1} a; C{1} b; }}", i, i + 1);
  }
  EXPECT_THAT(Refusal(bases), HasSubstr("too-deep"));
  EXPECT_THAT(Refusal(members), HasSubstr("too-deep"));
  EXPECT_THAT(Refusal(doubling), HasSubstr("too-large"));
}

TEST(Language, DamagedTextIsAcceptedOrPlaced) {
  const std::string whole = kEverything;
  std::mt19937 random(1);
  for (size_t size = 0; size < whole.size(); ++size) {
    std::string changed = whole;
    changed[size] = whole[random() % whole.size()];
    for (const std::string& text : {whole.substr(0, size), changed}) {
      const Result<Schema> schema = Compile(text);
      if (schema.ok()) continue;
      EXPECT_EQ(schema.error().path, "schemas/a.ddl") << text;
      EXPECT_GT(schema.error().at.line, 0) << text;
    }
  }
}

std::string HashAfter(const std::string& from, const std::string& to, bool derived = false) {
  std::string text = R"(
    enum E { a, b } class Base { int n = 1; } class Part { E e; }
    class Root : Base { Part part; ref<Other> other; string s; }
    class Lone { int z; }
    asset Mine = 16 { Root; dependson Other; } asset Other = 17 { Lone; })";
  text.replace(text.find(from), from.size(), to);
  const Schema schema = Valid(text);
  return TakeFingerprint(schema, schema.assets[0], derived).hash;
}

TEST(Fingerprint, ChangesOnlyWithWhatATypeReaches) {
  const std::string before = HashAfter("", "");
  using Edits = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [from, to] : Edits{{"enum", "// note\n enum First { x } class Early {} enum"},
                                      {"int n = 1", "@description(\"count\") int32  n = 1.0"},
                                      {"int z;", "float z; string more;"},
                                      {"class Lone", "class Sibling : Base {} class Lone"}}) {
    EXPECT_EQ(HashAfter(from, to), before) << to;
  }
  for (const auto& [from, to] : Edits{{"n = 1", "n = 2"},
                                      {"int n", "int64 n"},
                                      {"int n", "@range(0, 5) int n"},
                                      {"a, b", "a, b = 4"},
                                      {"string s", "@former(\"t\") string s"},
                                      {"string s", "@required string s"},
                                      {"string s", "@secret string s"},
                                      {"string s", "@length(0, 4) string s"},
                                      {"string s", "scope editor: string s"},
                                      {"ref<", "weakref<"},
                                      {"ref<", "@expect(\"size < 9\") ref<"},
                                      {"class Lone", "class Heir : Part {} class Lone"},
                                      {"dependson Other;", ""}}) {
    EXPECT_NE(HashAfter(from, to), before) << to;
  }
  EXPECT_NE(HashAfter("int z;", "int z = 1;", true), HashAfter("", "", true));
}

TEST(Msgpack, RoundTripsAndRefusesEveryTruncation) {
  const std::string text =
      R"({"z": [18446744073709551615, -9223372036854775808, 0.1, 2.0], "a": {"é": null, "t": true}})";
  const Bytes packed = WriteMsgpack(*ParseJson(text));
  const Result<Json> read = ParseMsgpack(packed);
  ASSERT_TRUE(read.ok());
  EXPECT_EQ(WriteJson(*read), text);
  for (size_t size = 0; size < packed.size(); ++size) {
    EXPECT_FALSE(ParseMsgpack(packed.substr(0, size)).ok()) << size;
  }
}

TEST(Msgpack, RefusesWhatJsonCannotSay) {
  const std::pair<std::string, std::string> cases[] = {
      {"82a16101a16102", "duplicate-key"}, {Repeat("91", 100000), "too-deep"},
      {"810102", "msgpack-syntax"},        {"c40100", "msgpack-syntax"},
      {"ca7fc00000", "msgpack-syntax"},    {"a1ff", "msgpack-syntax"},
      {"0101", "msgpack-syntax"},          {"ddffffffff", "msgpack-syntax"}};
  for (const auto& [hex, code] : cases) {
    const Result<Json> read = ParseMsgpack(FromHex(hex).value_or(""));
    EXPECT_EQ(read.ok() ? "accepted" : read.error().code, code) << hex.substr(0, 20);
  }
}

}  // namespace
}  // namespace databuild::schema
