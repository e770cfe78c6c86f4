#include "schema/scalar_reader.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "core/bytes.h"
#include "core/packed_json.h"
#include "core/text.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

Json Float32Json(float value) {
  Json number(fmt::format("{}", value));
  number.kind = Json::Kind::kNumber;
  return number;
}

Result<Json> ReadInteger(Kind kind, const Json& written) {
  if (!written.is_number()) return WrongType("a whole number", written);
  const traits::IntegerLimits limits = traits::LimitsOf(kind);
  const std::optional<uint64_t> positive = written.AsUint();
  if (positive && *positive <= limits.max) return Json(*positive);
  const std::optional<int64_t> negative = positive ? std::nullopt : written.AsInt();
  if (negative && *negative >= limits.min) return Json(*negative);
  if (!positive && !negative && std::abs(written.AsDouble().value_or(0x1p64)) < 0x1p63) {
    return Error(codes::kDataType, fmt::format("must be a whole number, not {}", written.text),
                 "round it, or make the field a float", written.at);
  }
  return Error(codes::kDataRange,
               fmt::format("is {}, which does not fit {}", written.text, traits::WordFor(kind)),
               fmt::format("use a number from {} to {}", limits.min, limits.max), written.at);
}

Result<Json> ReadFloat(Kind kind, const Json& written) {
  if (!written.is_number()) return WrongType("a number", written);
  const std::string& text = written.text;
  // Straight from the digits, since rounding through a double can end on the wrong float.
  float narrow = 0;
  if (kind == Kind::kFloat32 &&
      std::from_chars(text.data(), text.data() + text.size(), narrow).ec == std::errc()) {
    return Float32Json(narrow);
  }
  const std::optional<double> wide = written.AsDouble();
  if (wide && kind == Kind::kFloat64) return Json(*wide);
  if (wide && std::abs(*wide) < 1) return Float32Json(static_cast<float>(*wide));
  return Error(codes::kDataRange,
               fmt::format("is {}, which does not fit {}", text, traits::WordFor(kind)),
               "use a number nearer to 1, or 0", written.at);
}

Result<Json> ReadHexColor(const Json& written) {
  const std::string& text = written.text;
  Bytes channels = text.starts_with('#') ? FromHex(AsciiLower(text.substr(1))).value_or("") : "";
  if (channels.size() == 3) channels += '\xFF';
  if (channels.size() != 4) {
    return Error(codes::kDataType, fmt::format("must be a colour, not {}", WriteJson(written)),
                 R"(write "#RRGGBB", "#RRGGBBAA", or 3 or 4 numbers)", written.at);
  }
  Json color = Json::Array();
  for (const unsigned char channel : channels) color.Push(Float32Json(channel / 255.0F));
  return color;
}

Result<Json> ReadFloats(Kind kind, const Json& written) {
  if (kind == Kind::kColor && written.is_string()) return ReadHexColor(written);
  const size_t count = traits::FloatCount(kind);
  if (!written.is_array()) return WrongType(fmt::format("an array of {} numbers", count), written);
  const bool lacks_alpha = kind == Kind::kColor && CountOf(written) == 3;
  if (CountOf(written) != count && !lacks_alpha) {
    return Error(codes::kDataType,
                 fmt::format("must have {} numbers, not {}", count, CountOf(written)),
                 fmt::format("write a {} as one flat array", traits::WordFor(kind)), written.at);
  }
  Json floats = Json::Array();
  floats.items.reserve(count);
  for (const Json& item : ItemsOf(written)) {
    DB_ASSIGN(floats.items.emplace_back(), ReadFloat(Kind::kFloat32, item));
  }
  if (lacks_alpha) floats.Push(1);
  return floats;
}

Result<const EnumValue*> ReadName(const Enum& declared, const Json& written) {
  if (!written.is_string()) return WrongType("a name from " + declared.name, written);
  std::string_view name = written.text;
  if (const size_t dot = name.rfind('.');
      dot != std::string_view::npos &&
      traits::ShortName(name.substr(0, dot)) == traits::ShortName(declared.name)) {
    name.remove_prefix(dot + 1);
  }
  if (const EnumValue* value = traits::FindNamed(declared.values, name)) return value;
  return Error(codes::kDataEnum,
               fmt::format("is '{}', which is not in {}", written.text, declared.name),
               SuggestName(name, traits::NamesOf(declared.values)), written.at);
}

Result<Json> ReadFlags(const Enum& declared, const Json& written) {
  std::vector<const EnumValue*> set;
  if (written.is_string()) {
    DB_ASSIGN(set.emplace_back(), ReadName(declared, written));
  } else if (!written.is_array() && written.AsInt() != 0) {
    return WrongType("an array of names from " + declared.name, written);
  }
  for (const Json& item : ItemsOf(written)) {
    DB_ASSIGN(set.emplace_back(), ReadName(declared, item));
  }
  int64_t mask = 0;
  for (const EnumValue* value : set) mask |= value->value;
  // One mask has one spelling, whichever combined names were used for it.
  set.clear();
  for (const EnumValue& value : declared.values) {
    if (value.value != 0 && (mask & value.value) == value.value) set.push_back(&value);
  }
  std::ranges::sort(set, {}, &EnumValue::value);
  Json names = Json::Array();
  for (const EnumValue* value : set) names.Push(value->name);
  return names;
}

}  // namespace

Diagnostic WrongType(std::string_view expected, const Json& written) {
  const bool quoted = written.is_string() && expected.ends_with("number") &&
                      written.text.find_first_of("-0123456789") == 0;
  return Error(codes::kDataType, fmt::format("must be {}, not {}", expected, written.KindName()),
               quoted ? "remove the quotes" : fmt::format("write {}", expected), written.at);
}

Result<Json> ReadScalar(const Schema& schema, const Type& type, const Json& written) {
  if (traits::IsInteger(type.kind)) return ReadInteger(type.kind, written);
  if (traits::IsFloat(type.kind)) return ReadFloat(type.kind, written);
  switch (type.kind) {
    case Kind::kBool:
      if (!written.is_bool()) return WrongType("true or false", written);
      return Json(written.boolean);
    case Kind::kString:
      if (!written.is_string()) return WrongType("a string", written);
      if (FindInvalidUtf8(written.text) != std::string::npos) {
        return Error(codes::kDataType, "is not valid UTF-8", "write it as UTF-8", written.at);
      }
      return Json(written.text);
    case Kind::kEnum: {
      DB_ASSIGN(const EnumValue* value, ReadName(schema.enums[type.declaration], written));
      return Json(value->name);
    }
    case Kind::kFlags:
      return ReadFlags(schema.enums[type.declaration], written);
    default:
      return ReadFloats(type.kind, written);
  }
}

}  // namespace databuild::schema
