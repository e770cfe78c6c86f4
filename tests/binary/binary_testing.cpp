#include "tests/binary/binary_testing.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "formats/structured_binary_value.h"
#include "schema/load_schema.h"

namespace databuild::testing {
namespace {

using schema::Kind;
using schema::Type;

const schema::AssetType& FindAsset(const schema::Schema& schema, std::string_view name) {
  for (const schema::AssetType& asset : schema.assets) {
    if (asset.short_name == name) return asset;
  }
  throw std::runtime_error("no such asset type");
}

template <typename T>
const T& Pick(const std::vector<T>& choices, std::mt19937_64& random) {
  return choices[random() % choices.size()];
}

std::string RandomType(const std::vector<std::string>& named, std::mt19937_64& random) {
  const std::string key = Pick<std::string>({"string", "int8", "uint64", "E"}, random);
  switch (random() % 10) {
    case 0:
      return "optional<" + Pick(named, random) + ">";
    case 1:
      return "array<" + RandomType(named, random) + ">";
    case 2:
      return "set<" + key + ">";
    case 3:
      return "map<" + key + ", " + RandomType(named, random) + ">";
    case 4:
    case 5:
      return named[named.size() - 1 - random() % 3];
    default:
      return Pick(named, random);
  }
}

class ValueMaker {
 public:
  ValueMaker(const schema::Schema& schema, std::mt19937_64& random)
      : schema_(schema), random_(random) {}

  Json Make(const Type& type) {
    const auto wire = static_cast<binary::Kind>(type.kind);
    if (IsSigned(wire)) return static_cast<int64_t>(Extend(wire, random_()));
    if (IsInteger(wire)) return Extend(wire, random_());
    if (IsReference(wire))
      return random_() % 4 == 0 ? Json() : Json(Guid::Make(0x100, random_()).ToString());
    Json out = Json::Array();
    switch (type.kind) {
      case Kind::kBool:
        return random_() % 2 == 0;
      case Kind::kFloat32:
        return Real<float, uint32_t>();
      case Kind::kFloat64:
        return Real<double, uint64_t>();
      case Kind::kString:
        return Pick<std::string>({"", "a", "\xC3\xA9", std::string(1, '\0'), "a longer one"},
                                 random_);
      case Kind::kEnum:
        return Pick(schema_.enums[type.declaration].values, random_).name;
      case Kind::kFlags:
        for (const schema::EnumValue& flag : schema_.enums[type.declaration].values) {
          if (random_() % 2 == 0) out.Push(flag.name);
        }
        return out;
      case Kind::kClass:
        return Record(type.declaration);
      case Kind::kUnion: {
        const schema::Field& chosen = Pick(schema_.unions[type.declaration].alternatives, random_);
        return Json::Object().Add(chosen.name, Make(chosen.type));
      }
      case Kind::kOptional:
        return random_() % 3 == 0 ? Json() : Make(type.arguments[0]);
      case Kind::kArray:
        for (size_t left = Length(); left > 0; --left) out.Push(Make(type.arguments[0]));
        return out;
      case Kind::kSet:
        for (const auto& [order, key] : Keys(type.arguments[0])) out.Push(key);
        return out;
      case Kind::kMap:
        out = Json::Object();
        for (const auto& [order, key] : Keys(type.arguments[0]))
          out.Add(key.text, Make(type.arguments[1]));
        return out;
      default:
        while (out.items.size() * sizeof(float) < SlotSize(wire)) out.Push(Real<float, uint32_t>());
        return out;
    }
  }

 private:
  /// At most one list in a value is long enough to have pages.
  size_t Length() {
    if (has_long_list_ || random_() % 8 != 0) return random_() % 3;
    has_long_list_ = true;
    return Pick<size_t>({64, 65, 128, 130}, random_);
  }

  template <typename T, typename Bits>
  Json Real() {
    const T number = std::bit_cast<T>(static_cast<Bits>(random_()));
    if (!std::isfinite(number)) return 0;
    char digits[32];
    Json out = 0;
    out.text.assign(digits, std::to_chars(digits, std::end(digits), number).ptr);
    return out;
  }

  using Order = std::tuple<int64_t, uint64_t, std::string>;
  std::map<Order, Json> Keys(const Type& type) {
    std::map<Order, Json> keys;
    for (size_t left = Length(); left > 0; --left) {
      const Json key = Make(type);
      int64_t number = std::min<int64_t>(key.AsInt().value_or(0), 0);
      if (type.kind == Kind::kEnum) {
        const auto& values = schema_.enums[type.declaration].values;
        number = std::ranges::find(values, key.text, &schema::EnumValue::name)->value;
      }
      keys[{number, key.AsUint().value_or(0), key.text}] = key;
    }
    return keys;
  }

  Json Record(uint32_t declared) {
    const std::vector<uint32_t>& descendants = schema_.classes[declared].descendants;
    const bool derived = !descendants.empty() && random_() % 3 != 0;
    const schema::Class& actual = schema_.classes[derived ? Pick(descendants, random_) : declared];
    Json out = Json::Object();
    if (!descendants.empty()) out.Add("$type", actual.name);
    for (const schema::Field& field : actual.fields) {
      out.Add(field.name, ++made_ > kMaxFields ? field.default_value : Make(field.type));
    }
    return out;
  }

  static constexpr int kMaxFields = 150;

  const schema::Schema& schema_;
  std::mt19937_64& random_;
  bool has_long_list_ = false;
  int made_ = 0;
};

}  // namespace

Compiled::Compiled(const std::string& ddl, std::string_view asset_name)
    : schema(Must(schema::CompileSchema({{"test.ddl", ddl}}, {}))),
      asset(FindAsset(schema, asset_name)),
      codec(schema, asset) {}

Bytes Compiled::Encode(std::string_view json, schema::Sections sections) const {
  return Must(codec.Encode(Must(ParseJson(json)), sections)).bytes;
}

std::string Compiled::Decode(ByteView bytes) const { return WriteJson(Must(codec.Decode(bytes))); }

std::string RandomSchema(std::mt19937_64& random) {
  std::vector<std::string> named = {
      "bool",   "int8",    "int16",   "int32",      "int64",          "uint8", "uint16", "uint32",
      "uint64", "float32", "float64", "string",     "vec2",           "vec3",  "vec4",   "quat",
      "mat3",   "mat4",    "color",   "ref<Thing>", "weakref<Thing>", "E",     "F"};
  std::string ddl = "enum E { a = 9, b = -2, c } flags F { x, y, z = 0x4000000000000000 }\n";
  std::vector<std::string> classes;
  int fields = 0;
  const size_t count = 1 + random() % 6;
  for (size_t index = 0; index < count; ++index) {
    const std::string name = "T" + std::to_string(index);
    const bool is_union = index + 1 < count && random() % 4 == 0;
    const bool derives = !is_union && !classes.empty() && random() % 3 == 0;
    ddl += (is_union ? "union " : "class ") + name +
           (derives ? " : " + Pick(classes, random) : "") + " {";
    for (size_t left = random() % 6 + is_union; left > 0; --left) {
      if (!is_union)
        ddl += Pick<std::string>({"", "", "", " scope editor:", " scope server:"}, random);
      ddl += " " + RandomType(named, random) + " f" + std::to_string(fields++) + ";";
    }
    ddl += " }\n";
    named.push_back(name);
    if (!is_union) classes.push_back(name);
  }
  return ddl + "asset Thing = 0x100 { " + classes.back() + "; }";
}

Json RandomValue(const Compiled& compiled, std::mt19937_64& random) {
  return ValueMaker(compiled.schema, random).Make({Kind::kClass, compiled.asset.root_class});
}

Bytes Mutate(Bytes bytes, std::mt19937_64& random) {
  for (size_t left = 1 + random() % 4; left > 0; --left) {
    char& byte = bytes[random() % bytes.size()];
    byte = static_cast<char>(
        Pick<int>({0, 0xFF, byte + 1, byte - 1, static_cast<int>(random())}, random));
  }
  return bytes;
}

}  // namespace databuild::testing
