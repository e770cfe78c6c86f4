#include <gmock/gmock.h>

#include "every_kind.h"
#include "tests/binary/binary_testing.h"
#include "tests/support/sandbox.h"

#define DATABUILD_NAMESPACE yesterday
#include "yesterday.h"
#define DATABUILD_NAMESPACE today
#include "today.h"

namespace databuild::testing {
namespace {

using ddl::ThingAsset;
using runtime::Load;
using runtime::PropertyValue;
using runtime::Save;
using runtime::SetResult;
using ::testing::ElementsAre;

Compiled Open(const char* file, std::string_view asset = "Thing") {
  return Compiled(Slurp(SourceFolder() / "tests/binary" / file), asset);
}

template <typename List>
auto Items(List list) {
  return std::vector(list.begin(), list.end());
}

constexpr const char* kSample = R"({
  "on": true, "i8": -8, "u64": 18446744073709551615, "f32": 0.1, "text": "sword", "v3": [1, 2, 3],
  "rarity": "cursed", "uses": ["eat", "wear"], "stats": {"health": 7},
  "shape": {"$type": "Group", "parts": [{"$type": "Ring", "radius": 4, "hole": 2}]},
  "effect": {"say": "hello"}, "maybe": 0, "chain": {"next": {"weight": 2}}, "lines": ["a", "", "c"],
  "rarities": ["cursed", "rare"], "by_name": {"a.b": {"health": 1}, "z": {}},
  "by_number": {"-1": [0.5], "3": []}, "strong": "0x0100000000000007",
  "comment": "mine", "cheats": {"health": 999}})";

TEST(GeneratedCode, ReadsInPlaceAtAnyAddress) {
  const Bytes shifted = " " + Open("every_kind.ddl").Encode(kSample);
  const auto loaded = Load<ThingAsset>(ByteView(shifted).substr(1));
  ASSERT_TRUE(loaded);
  const auto thing = loaded.root();
  EXPECT_EQ(thing.text().data(), shifted.data() + shifted.find("sword"));
  EXPECT_TRUE(thing.on());
  EXPECT_EQ(thing.i8(), -8);
  EXPECT_EQ(thing.u64(), UINT64_MAX);
  EXPECT_EQ(thing.f32(), 0.1f);
  EXPECT_EQ(thing.v3().z, 3);
  EXPECT_EQ(thing.turn().w, 1);
  EXPECT_EQ(thing.rarity(), ddl::Rarity::cursed);
  EXPECT_EQ(thing.uses(), ddl::Use::eat | ddl::Use::wear);
  EXPECT_EQ(thing.stats().health(), 7);
  EXPECT_FALSE(thing.shape().As<ddl::Circle>());
  EXPECT_EQ(thing.shape().As<ddl::Group>()->parts()[0].As<ddl::Circle>()->radius(), 4);
  EXPECT_EQ(thing.effect().Which(), ddl::Effect::say);
  EXPECT_EQ(thing.effect().say(), "hello");
  EXPECT_FALSE(thing.effect().heal());
  EXPECT_EQ(thing.maybe(), 0);
  EXPECT_FALSE(thing.bonus());
  EXPECT_EQ(thing.chain()->next()->weight(), 2);
  EXPECT_THAT(Items(thing.lines()), ElementsAre("a", "", "c"));
  EXPECT_THAT(Items(thing.rarities()), ElementsAre(ddl::Rarity::cursed, ddl::Rarity::rare));
  EXPECT_EQ(thing.by_name().Find("z")->health(), 100);
  EXPECT_FALSE(thing.by_name().Find("m"));
  EXPECT_THAT(Items(*thing.by_number().Find(-1)), ElementsAre(0.5f));
  EXPECT_EQ(thing.strong().guid, 0x0100000000000007u);
  EXPECT_FALSE(thing.weak());
  EXPECT_EQ(Load<ddl::DrawingAsset>(shifted.substr(1)).error(), runtime::LoadError::kAssetType);
}

TEST(GeneratedCode, StrippedFieldsReadAsDefaultsWithoutConversion) {
  const Compiled compiled = Open("every_kind.ddl");
  for (int kept = 0; kept <= runtime::kAllSections; ++kept) {
    const schema::Sections sections{(kept & 1) != 0, (kept & 2) != 0, (kept & 4) != 0};
    const Bytes bytes = compiled.Encode(kSample, sections);
    const auto loaded = Load<ThingAsset>(bytes);
    ASSERT_TRUE(loaded && !loaded.converted());
    EXPECT_EQ(loaded.root().comment(), sections.editor ? "mine" : "no comment");
    EXPECT_EQ(loaded.root().cheats().health(), sections.server ? 999 : 100);
    EXPECT_EQ(Save<ThingAsset>(loaded.Copy(), kept), bytes);
  }
  EXPECT_EQ(Save<ThingAsset>({}), compiled.Encode("{}"));
}

TEST(GeneratedCode, WritesRandomValuesAsTheCodecDoes) {
  const Compiled compiled = Open("every_kind.ddl");
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    const Json value = RandomValue(compiled, random);
    const Bytes bytes = Must(compiled.codec.Encode(value, {})).bytes;
    const auto loaded = Load<ThingAsset>(bytes);
    ASSERT_TRUE(loaded && !loaded.converted());
    ASSERT_EQ(Save<ThingAsset>(loaded.Copy()), bytes);
    const auto lines = loaded.root().lines();
    ASSERT_EQ(lines.size(), value["lines"].items.size());
    for (size_t at = 0; at < lines.size(); ++at)
      ASSERT_EQ(lines[at], value["lines"].items[at].text);

    Bytes foreign = bytes;
    foreign[offsetof(binary::Header, layout_hash)] ^= 1;
    const auto converted = Load<ThingAsset>(foreign);
    ASSERT_TRUE(converted && converted.converted());
    ASSERT_EQ(Save<ThingAsset>(converted.Copy()), bytes);
  }
}

TEST(GeneratedCode, RefusesEveryTruncationAndSurvivesMutations) {
  const Compiled compiled = Open("every_kind.ddl");
  const Bytes sample = compiled.Encode(kSample);
  for (size_t size = 0; size < sample.size(); ++size) {
    ASSERT_EQ(Load<ThingAsset>(sample.substr(0, size)).error(), runtime::LoadError::kSize);
  }
  std::mt19937_64 random(2);
  int accepted = 0, refused = 0;
  for (int value = 0; value < 20; ++value) {
    Bytes bytes =
        Must(compiled.codec.Encode(RandomValue(compiled, random), {.names = false})).bytes;
    for (int round = 0; round < 200; ++round) {
      bytes[offsetof(binary::Header, layout_hash)] ^= 1;
      const Bytes damaged = Mutate(bytes, random);
      const auto loaded = Load<ThingAsset>(damaged);
      ++(loaded ? accepted : refused);
      ASSERT_TRUE(!loaded || Load<ThingAsset>(*Save<ThingAsset>(loaded.Copy())));
    }
  }
  EXPECT_GT(accepted, 200);
  EXPECT_GT(refused, 200);
}

TEST(GeneratedCode, KeepsAwkwardNamesApart) {
  namespace odd = ddl::std_::new_;
  odd::OddAsset data;
  auto& held = data.this_.held.emplace<odd::held_::Alternative_>();
  held.Emplace<odd::Child>().default_ = odd::delete_::int_;
  const Bytes bytes = *Save<odd::OddAsset_>(data);
  const auto loaded = Load<odd::OddAsset_>(bytes);
  EXPECT_EQ(loaded.root().this_().Alternative_()->from(), 3);
  EXPECT_THAT(Open("every_kind.ddl", "Odd").Decode(bytes), ::testing::HasSubstr("\"int\""));
}

TEST(SchemaChange, TodayReadsYesterday) {
  const Bytes bytes = Open("yesterday.ddl", "Item").Encode(R"({
      "title": "axe", "stats": {"health": -3}, "rarity": "rare", "uses": ["eat"], "count": 200,
      "rarities": ["removed", "common"], "shapes": [{"$type": "Circle", "radius": 2}],
      "effects": [{"say": "ha"}, {"heal": 4}], "prices": {"common": 1, "rare": 2}})");
  const auto loaded = Load<today::ItemAsset>(bytes);
  ASSERT_TRUE(loaded && loaded.converted());
  EXPECT_EQ(loaded.root().name(), "axe");
  EXPECT_EQ(loaded.root().prices().Find(today::Rarity::scarce), 2);
  EXPECT_EQ(Save<today::ItemAsset>(loaded.Copy()), Open("today.ddl", "Item").Encode(R"({
      "added": "fresh", "name": "axe", "stats": {"health": -3, "speed": 5.5}, "rarity": "scarce",
      "uses": ["eat"], "count": 200, "rarities": ["common"], "shapes": [{"$type": "Disc", "radius": 2}],
      "effects": [{"shout": "ha"}, {"heal": 4}], "prices": {"scarce": 2, "common": 1}})"));
}

TEST(SchemaChange, YesterdayReadsToday) {
  const Bytes bytes = Open("today.ddl", "Item")
                          .Encode(R"({
      "name": "axe", "stats": {"health": 40000, "speed": 2}, "rarity": "mythic", "count": 9,
      "uses": ["wear", "eat"], "rarities": ["scarce", "mythic"], "prices": {"mythic": 3, "common": 1},
      "shapes": [{"$type": "Ring", "label": "o", "radius": 2, "hole": 1}],
      "effects": [{"vanish": true}, {"shout": "ha"}]})",
                                  {false, false, false});
  const auto loaded = Load<yesterday::ItemAsset>(bytes);
  ASSERT_TRUE(loaded && loaded.converted());
  EXPECT_EQ(loaded.root().title(), "axe");
  EXPECT_EQ(Save<yesterday::ItemAsset>(loaded.Copy()), Open("yesterday.ddl", "Item").Encode(R"({
      "title": "axe", "stats": {"health": 100, "speed": 2}, "dropped": 7, "rarity": "common", "count": 9,
      "uses": ["eat"], "rarities": ["rare"], "prices": {"common": 1},
      "shapes": [{"$type": "Circle", "label": "o", "radius": 2}], "effects": [{"say": "ha"}]})"));
}

TEST(Reflection, ListsPropertiesThatCanBeReadBack) {
  const Bytes bytes = Open("every_kind.ddl").Encode(kSample);
  const ddl::Everything thing = Load<ThingAsset>(bytes).Copy();
  std::map<std::string, runtime::Property> by_path;
  for (const runtime::Property& property : runtime::ListProperties(thing)) {
    EXPECT_TRUE(runtime::GetProperty(thing, property.path) == property.value) << property.path;
    by_path[property.path] = property;
  }
  const runtime::Property& health = by_path.at("by_name.a\\.b.health");
  EXPECT_EQ(health.type, "int32");
  EXPECT_EQ(health.description, "Hit \"points\"");
  EXPECT_EQ(health.max, 1000);
  EXPECT_EQ(std::get<int64_t>(health.value), 1);
  EXPECT_EQ(by_path.at("by_number.-1.0").type, "float32");
  EXPECT_EQ(std::get<std::string>(by_path.at("uses").value), "eat|wear");
  EXPECT_THAT(by_path.at("effect").choices, ElementsAre("heal", "say", "boost"));
}

TEST(Reflection, SetsOnlyWhatFits) {
  ddl::Everything thing;
  const std::tuple<const char*, PropertyValue, SetResult> edits[] = {
      {"stats.health", 250, SetResult::kDone},
      {"stats.health", 1001, SetResult::kOutOfRange},
      {"stats.health", "7", SetResult::kWrongType},
      {"stats.helth", 1, SetResult::kNoSuchProperty},
      {"stats.luck", 0.1, SetResult::kDone},
      {"u8", 300, SetResult::kOutOfRange},
      {"on", true, SetResult::kDone},
      {"v2", std::vector<float>{1, 2}, SetResult::kDone},
      {"v3", std::vector<float>{1, 2}, SetResult::kWrongType},
      {"uses", "throw|eat", SetResult::kDone},
      {"rarity", "epic", SetResult::kOutOfRange},
      {"shape", "Ring", SetResult::kDone},
      {"shape.hole", 3, SetResult::kDone},
      {"effect", "boost", SetResult::kDone},
      {"effect.boost.health", 1, SetResult::kDone},
      {"chain", "Node", SetResult::kDone},
      {"chain.weight", 4, SetResult::kDone},
      {"lines", 2, SetResult::kDone},
      {"lines.1", "b", SetResult::kDone},
      {"lines.2", "c", SetResult::kNoSuchProperty}};
  for (const auto& [path, value, result] : edits) {
    EXPECT_EQ(runtime::SetProperty(thing, path, value), result) << path;
  }
  EXPECT_EQ(thing.shape.As<ddl::Ring>()->hole, 3);
  EXPECT_EQ(Save<ThingAsset>(thing), Open("every_kind.ddl").Encode(R"({
      "stats": {"health": 250, "luck": 0.1}, "on": true, "v2": [1, 2], "uses": ["eat", "throw"],
      "shape": {"$type": "Ring", "hole": 3}, "effect": {"boost": {"health": 1}},
      "chain": {"weight": 4}, "lines": ["", "b"]})"));
}

}  // namespace
}  // namespace databuild::testing
