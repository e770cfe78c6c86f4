// The input is a schema and, after a NUL, an instance of each of its asset types.
#include <algorithm>

#include "schema/binary_codec.h"
#include "schema/cpp_generator.h"
#include "schema/fingerprint.h"
#include "schema/json_schema.h"
#include "schema/load_schema.h"
#include "schema/value_checks.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

using namespace schema;

Json ReadInstance(const Schema& schema, const AssetType& asset, const Result<Json>& written) {
  Field root;
  root.type = {Kind::kClass, asset.root_class};
  Json value = DefaultValue(schema, root.type);
  const auto resolve = [](const Type&, const std::string& path) -> Result<Guid> {
    return Guid::Make(2, static_cast<uint32_t>(path.size()));
  };
  std::vector<ValueFault> faults;
  if (written.ok()) ReadValue(schema, root, *written, {.resolve = resolve}, value, faults);
  CheckValue(schema, root, value, faults);
  return value;
}

void RequireRoundTrip(const BinaryCodec& codec, const Json& value) {
  const Result<EncodedAsset> encoded = codec.Encode(value, {});
  if (!encoded.ok()) {
    return Require(encoded.error().code != "binary-value", "a value that was read is canonical");
  }
  Require(Must(codec.Encode(Must(codec.Decode(encoded->bytes)), {})).bytes == encoded->bytes,
          "a value has one encoding");
}

}  // namespace

bool Fuzz(ByteView bytes) {
  Input input(bytes);
  const Bytes ddl(input.Take(bytes.find('\0')));
  input.Take(1);
  const Result<Schema> schema =
      CompileSchema({{"a.ddl", ddl}, {"b.ddl", "class Imported {}"}}, {"Texture"});
  if (!schema.ok()) {
    Require(!schema.error().path.empty(), "an error names its file");
    return false;
  }
  const Result<Json> instance = ParseJson(input.rest());
  for (const AssetType& asset : schema->assets) {
    TakeFingerprint(*schema, asset, true);
    Must(ParseJson(WriteJson(MakeJsonSchema(*schema, asset))));
    RequireRoundTrip(BinaryCodec(*schema, asset), ReadInstance(*schema, asset, instance));
  }
  return GenerateCpp(*schema).ok();
}

std::vector<Bytes> Seeds() {
  const auto seed = [](Bytes ddl, ByteView json) { return ddl.append(1, '\0').append(json); };
  return {
      seed(R"(import "b.ddl"; // Names
namespace a.b { @former("Old") @owner("art") class A : Imported { @former("m") int n = -1; } }
namespace c; /* Assets */
class P { @required string day; @secret string key = "\u00e9"; a::b::A a; }
@description("d") asset Q = 0x101 { a.b.A; }
asset R = 16 { P; specializes platform, region, locale; dependson Q; package ships day key key; })",
           R"({"day": "2030-01-01", "a": {"m": 5e2}})"),
      seed(R"(enum E { a, b = -5, @former("d") c } flags F { x, y = 1 << 4, all = x | y }
class A { E e = b; F f = x | y; set<E> s = [c, a]; map<E, uint8> m = {a: 0xFF};
  map<int64, string?> k; } asset T = 0x100 { A; })",
           R"({"e": "d", "f": ["all"], "s": ["a", "a"], "m": {"b": 1}, "k": {"-1": null}})"),
      seed(R"(class S {} class C : S { float r = 1.5 @range(0, null); array<S> in; }
union U { double d = 1e9; S s; } class A { S s = {$type: C, r: 2}; U u; optional<A> next; }
asset T = 0x100 { A; })",
           R"({"s": {"$type": "C", "in": [{}]}, "u": {"s": {}}, "next": {"u": {"d": 0.1}}})"),
      seed(R"(class A { bool b = true; vec2 v; vec3 w = (1, 2, 3); vec4 x; quat q; mat3 m; mat4 n;
  scope editor: color c = #FF8000; @length(0, 2) set<ref<T>> all;
  scope server: @require("width <= 128") ref<Texture> icon;
  scope all: @expect("width == height") weakref<Texture> weak; } asset T = 0x100 { A; })",
           R"({"v": [1, 2], "c": "#01020304", "all": ["a", "bc"], "icon": "a.png"})")};
}

}  // namespace databuild::fuzz
