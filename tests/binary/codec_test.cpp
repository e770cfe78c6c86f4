#include <gmock/gmock.h>

#include "core/digest.h"
#include "formats/structured_binary.h"
#include "schema/binary_layout.h"
#include "tests/binary/binary_testing.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr schema::Sections kShipping{false, false, false};

Compiled Thing(const std::string& fields, const std::string& others = "") {
  return Compiled(others + " class Data { " + fields + " } asset Thing = 0x100 { Data; }");
}

std::string Line(std::string_view json) { return WriteJson(Must(ParseJson(json))); }

Bytes HashOf(std::string_view name) {
  Bytes bytes;
  AppendRaw(bytes, binary::NameHash(name));
  return bytes;
}

/// After the best single insertion is set aside, as a patcher would.
size_t ChangedBytes(const Bytes& shorter, const Bytes& longer) {
  const size_t added = longer.size() - shorter.size();
  size_t changed = 0;
  for (size_t at = 0; at < shorter.size(); ++at) changed += shorter[at] != longer[at + added];
  size_t best = changed;
  for (size_t at = 0; at < shorter.size(); ++at) {
    changed = changed + (shorter[at] != longer[at]) - (shorter[at] != longer[at + added]);
    best = std::min(best, changed);
  }
  return best + added;
}

TEST(BinaryFormat, IsAsSpecified) {
  EXPECT_EQ(binary::NameHash("foobar"), 0xBF9CF968);  // One of FNV's published test values.
  const Bytes bytes = Thing("int16 a; string b;").Encode(R"({"a": -2, "b": "hi"})", kShipping);
  EXPECT_EQ(ToHex(bytes.substr(0, 16)), "44425342010000013d00000024000000");
  Bytes layout;
  AppendRaw(layout,
            std::array<uint64_t, 11>{21, 0, binary::NameHash("Data"), 10, 2, 0,
                                     binary::NameHash("a"), 2, 0, binary::NameHash("b"), 11});
  EXPECT_EQ(LoadRaw<uint64_t>(bytes, 16), Hash64(layout));
  EXPECT_EQ(ToHex(bytes.substr(24)),
            "feff08000000020000006869"
            "150101"
            "150a01" +
                ToHex(HashOf("Data")) + "02" + "01" + ToHex(HashOf("a")) + "0002" + "01" +
                ToHex(HashOf("b")) + "040b");
}

TEST(BinaryFormat, RandomSchemasAndValuesRoundTrip) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const std::string ddl = RandomSchema(random);
    SCOPED_TRACE(ddl);
    const Compiled compiled(ddl);
    const Json value = RandomValue(compiled, random);
    const Bytes bytes = Must(compiled.codec.Encode(value, {})).bytes;
    ASSERT_EQ(compiled.Decode(bytes), WriteJson(value));

    const Bytes stripped = Must(compiled.codec.Encode(value, kShipping)).bytes;
    ASSERT_EQ(compiled.Encode(compiled.Decode(stripped), kShipping), stripped);
    for (size_t size = 0; size < stripped.size(); size += 1 + size / 256) {
      ASSERT_FALSE(compiled.codec.Decode(ByteView(stripped).substr(0, size)).ok());
    }
  }
}

TEST(BinaryFormat, WhateverIsDecodedFromForeignOrDamagedBytesEncodes) {
  int decoded = 0, refused = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const Compiled writer(RandomSchema(random)), other(RandomSchema(random));
    const Bytes bytes = Must(writer.codec.Encode(RandomValue(writer, random), {})).bytes;
    ASSERT_TRUE(other.codec.Encode(Must(other.codec.Decode(bytes)), {}).ok());
    for (int round = 0; round < 30; ++round) {
      const Result<Json> value = writer.codec.Decode(Mutate(bytes, random));
      ++(value.ok() ? decoded : refused);
      ASSERT_TRUE(!value.ok() || writer.codec.Encode(*value, {}).ok()) << seed;
    }
  }
  EXPECT_GT(decoded, 100);
  EXPECT_GT(refused, 100);
}

TEST(BinaryFormat, SharedBlocksAreRefused) {
  const Compiled tree = Thing("optional<Data> left; optional<Data> right;");
  std::string json = "null";
  for (int level = 0; level < 60; ++level) json = R"({"left": )" + json + "}";
  Bytes bytes = tree.Encode(json);
  ASSERT_TRUE(tree.codec.Decode(bytes).ok());
  for (size_t level = 0; level < 59; ++level) StoreRaw<uint32_t>(bytes, 24 + level * 8 + 4, 4);
  EXPECT_EQ(tree.codec.Decode(bytes).error().cause, "the data is damaged");
}

TEST(BinaryFormat, ANewerVersionIsNamed) {
  const Compiled thing = Thing("int32 power;");
  Bytes bytes = thing.Encode("{}");
  bytes[offsetof(binary::Header, version)] = 99;
  const Result<Json> refused = thing.codec.Decode(bytes);
  ASSERT_FALSE(refused.ok());
  EXPECT_EQ(refused.error().code, "newer-format");
  EXPECT_THAT(refused.error().cause, ::testing::HasSubstr("format version 99"));
}

TEST(BinaryFormat, NestingHasALimit) {
  const Compiled chain = Thing("optional<Data> next;");
  std::string json = R"({"next": null})";
  for (int level = 0; level < schema::kMaxValueDepth; ++level) json = R"({"next": )" + json + "}";
  EXPECT_EQ(chain.Decode(chain.Encode(json)), Line(json));
  EXPECT_EQ(chain.codec.Encode(Must(ParseJson(R"({"next": )" + json + "}")), {}).error().code,
            "binary-limit");
}

TEST(BinaryFormat, StrippedFieldsLeaveNothing) {
  const Compiled thing = Thing(R"(int8 shown; scope editor: string note = "usual";
                                  scope server: weakref<Thing> drop;)");
  const char* json = R"({"shown": 1, "note": "spoiler", "drop": "0x0100000000000007"})";
  const Bytes full = thing.Encode(json), stripped = thing.Encode(json, {false, false, true});
  for (const Bytes& secret : {Bytes("spoiler"), Bytes("note"), HashOf("note"), HashOf("drop")}) {
    EXPECT_THAT(full, HasSubstr(secret));
    EXPECT_THAT(stripped, Not(HasSubstr(secret)));
  }
  EXPECT_EQ(thing.Decode(stripped), Line(R"({"shown": 1})"));
  EXPECT_THAT(stripped, HasSubstr("shown"));
  EXPECT_THAT(thing.Encode(json, kShipping), Not(HasSubstr("shown")));
  EXPECT_EQ(Thing("int8 shown; scope editor: vec3 x; scope server: int8 y;")
                .Encode(R"({"shown": 1})", kShipping),
            thing.Encode(json, kShipping));
}

TEST(BinaryFormat, NamesOnlyWhatItUses) {
  const Bytes bytes = Thing("Foe foe; Land land; U u;", R"(
      class Foe {} class Rat : Foe {} class Dragon : Foe { int8 fire; }
      enum Land { home, moon } union U { int8 walk; int8 fly; })")
                          .Encode(R"({"foe": {"$type": "Rat"}})");
  EXPECT_THAT(bytes, HasSubstr("Rat"));
  for (const char* secret : {"Dragon", "fire", "moon", "fly"}) {
    EXPECT_THAT(bytes, Not(HasSubstr(secret)));
    EXPECT_THAT(bytes, Not(HasSubstr(HashOf(secret))));
  }
}

TEST(BinaryFormat, AWeakReferenceCanBeZeroed) {
  const Compiled thing = Thing("ref<Thing> none; array<weakref<Thing>> later;");
  const Json value = Must(ParseJson(R"({"later": ["0x0100000000000007"]})"));
  schema::EncodedAsset asset = Must(thing.codec.Encode(value, {}));
  ASSERT_EQ(asset.references.size(), 1u);
  const schema::EncodedReference& reference = asset.references[0];
  EXPECT_TRUE(reference.weak);
  EXPECT_EQ(reference.target, Guid::Make(0x100, 7));
  EXPECT_EQ(reference.field->name, "later");
  EXPECT_EQ(reference.value, &value["later"].items[0]);
  StoreRaw<uint64_t>(asset.bytes, reference.offset, 0);
  EXPECT_EQ(asset.bytes, thing.Encode(R"({"later": [null]})"));
}

TEST(BinaryFormat, ASmallEditChangesFewBytes) {
  const Compiled table = Thing("array<Row> rows;", "class Row { int32 cost; string name; }");
  auto encode = [&](const std::string& first) {
    std::string json = R"({"rows": [)" + first;
    for (int row = 0; row < 2000; ++row)
      json += R"(, {"name": "row )" + std::to_string(row) + "\"}";
    return table.Encode(json + "]}");
  };
  const Bytes before = encode(R"({"cost": 1, "name": "axe"})");
  EXPECT_GT(before.size(), 39000u);
  EXPECT_EQ(ChangedBytes(before, encode(R"({"cost": 2, "name": "axe"})")), 1u);
  EXPECT_LT(ChangedBytes(before, encode(R"({"cost": 1, "name": "pickaxe"})")), 120u);
}

TEST(BinaryFormat, ANumberThatDoesNotFitReadsAsTheDefault) {
  const char* cases[][4] = {
      {"int32", "-128", "int8", "-128"},    {"int32", "128", "int8", "9"},
      {"int8", "-1", "uint64", "9"},        {"uint64", "9223372036854775808", "int64", "9"},
      {"uint8", "255", "int16", "255"},     {"float64", "1e300", "float32", "9"},
      {"float64", "0.1", "float32", "0.1"}, {"float32", "-5", "int8", "-5"},
      {"float32", "5.5", "int8", "9"},      {"int64", "-3", "float32", "-3"},
      {"string", "\"5\"", "int8", "9"}};
  for (const auto& row : cases) {
    const Bytes bytes =
        Thing(row[0] + std::string(" x;")).Encode(R"({"x": )" + std::string(row[1]) + "}");
    EXPECT_EQ(Thing(row[2] + std::string(" x = 9;")).Decode(bytes),
              Line(R"({"x": )" + std::string(row[3]) + "}"))
        << row[0] << " to " << row[2];
  }
}

TEST(BinaryFormat, NamesWithOneHashAreAnError) {
  schema::Schema schema;
  schema.classes.emplace_back().fields = {{{"costarring"}}, {{"water", {"liquid"}}}};
  const Status status = schema::CheckNameHashes(schema);
  ASSERT_FALSE(status.ok());
  EXPECT_EQ(
      status.error().cause,
      "'liquid' and 'costarring' have the same hash, so compiled data cannot tell them apart");
  const schema::AssetType asset;
  EXPECT_EQ(schema::BinaryCodec(schema, asset).Encode(Json::Object(), {}).error().code,
            "name-hash-collision");
}

}  // namespace
}  // namespace databuild::testing
