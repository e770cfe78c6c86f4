// The input is Structured Binary, for the codec and for a game's generated reader.
#include <cstddef>

#include "core/platform/file.h"
#include "every_kind.h"
#include "schema/binary_codec.h"
#include "schema/load_schema.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

using ddl::ThingAsset;

struct Codec {
  explicit Codec(const std::string& file)
      : schema(Must(schema::CompileSchema(
            {{file, Must(ReadFile(DATABUILD_SOURCE_DIR "/tests/binary/" + file))}}, {}))),
        codec(schema, schema.assets.front()) {}

  Bytes Encode(ByteView json, schema::Sections sections = {}) const {
    return Must(codec.Encode(Must(ParseJson(json)), sections)).bytes;
  }

  schema::Schema schema;
  schema::BinaryCodec codec;
};

const Codec& EveryKind() {
  static const Codec codec("every_kind.ddl");
  return codec;
}

// It has former names, and other types for the fields of yesterday.ddl.
const Codec& Today() {
  static const Codec codec("today.ddl");
  return codec;
}

bool Decode(const schema::BinaryCodec& codec, ByteView bytes) {
  const Result<Json> value = codec.Decode(bytes);
  if (!value.ok()) return false;
  const Result<schema::EncodedAsset> encoded = codec.Encode(*value, {});
  // The defaults of fields that the file lacks can take a value past the limit of nesting.
  if (!encoded.ok() && encoded.error().code == "binary-limit") return true;
  const Bytes canonical = Must(encoded).bytes;
  Require(Must(codec.Encode(Must(codec.Decode(canonical)), {})).bytes == canonical,
          "a value has one encoding");
  return true;
}

bool Load(ByteView bytes) {
  const auto loaded = runtime::Load<ThingAsset>(bytes);
  if (!loaded) return false;
  const std::optional<Bytes> saved = runtime::Save<ThingAsset>(loaded.Copy());
  if (!saved) return true;
  const auto again = runtime::Load<ThingAsset>(*saved);
  Require(again && !again.converted(), "what a game saves loads in place");
  Require(runtime::Save<ThingAsset>(again.Copy()) == saved, "what a game saves loads the same");
  return true;
}

}  // namespace

bool Fuzz(ByteView input) {
  if (input.size() < sizeof(binary::Header)) return Load(input);
  // Of exactly this size, so that ASan sees a read past the end. Without the right size in the
  // header, no input could grow or shrink.
  std::vector<char> copy(input.begin(), input.end());
  const auto size = static_cast<uint32_t>(copy.size());
  std::memcpy(copy.data() + offsetof(binary::Header, size), &size, sizeof size);
  const ByteView bytes(copy.data(), size);
  const bool loaded = Load(bytes);
  const bool decoded = Decode(EveryKind().codec, bytes);
  return Decode(Today().codec, bytes) && decoded && loaded;
}

std::vector<Bytes> Seeds() {
  constexpr ByteView kThing = R"({"on": true, "i8": -8, "f32": 0.1, "uses": ["eat", "wear"],
    "shape": {"$type": "Group", "parts": [{"$type": "Ring", "hole": 2}]}, "effect": {"say": "hi"},
    "maybe": 0, "chain": {"next": {}}, "bonus": {"boost": {}}, "lines": ["a", ""], "bits": [true],
    "nothings": [{}], "rarities": ["cursed", "rare"], "by_name": {"a": {}, "z": {}},
    "by_number": {"-1": [0.5], "3": []}, "strong": "0x0100000000000007"})";
  constexpr ByteView kItem = R"({"title": "axe", "rarity": "removed", "uses": ["drop"],
    "rarities": ["rare", "removed"], "shapes": [{"$type": "Circle", "radius": 2}],
    "effects": [{"heal": 1}, {"say": "a"}], "prices": {"common": 1, "rare": 2}})";
  const Json paged =
      Json::Object().Add("lines", Json::Array(std::vector<std::string>(binary::kPageLength + 1)));
  return {EveryKind().Encode(kThing), EveryKind().Encode("{}", {false, false, false}),
          EveryKind().Encode(WriteJson(paged), {.names = false}),
          Codec("yesterday.ddl").Encode(kItem, {.names = false})};
}

}  // namespace databuild::fuzz
