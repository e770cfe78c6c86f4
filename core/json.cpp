#include "core/json.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace databuild {
namespace {

// A number's absolute value, by moving the decimal point, so that no digit is lost to a double.
std::optional<uint64_t> ExactMagnitude(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  uint64_t value = 0;
  const auto plain = std::from_chars(number.data(), number.data() + number.size(), value);
  if (plain.ec == std::errc() && plain.ptr == number.data() + number.size()) return value;

  int64_t exponent = 0;
  if (const size_t mark = number.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = number.substr(mark + 1);
    if (power.starts_with('+')) power.remove_prefix(1);
    int32_t written = 0;
    if (std::from_chars(power.data(), power.data() + power.size(), written).ec != std::errc()) {
      return std::nullopt;
    }
    exponent = written;
    number = number.substr(0, mark);
  }
  std::string digits(number);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    exponent -= static_cast<int64_t>(digits.size() - point - 1);
    digits.erase(point, 1);
  }
  for (; !digits.empty() && digits.back() == '0'; ++exponent) digits.pop_back();
  if (digits.empty()) return 0;
  if (exponent < 0 || exponent > std::numeric_limits<uint64_t>::digits10) return std::nullopt;
  digits.append(exponent, '0');
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
    return std::nullopt;
  }
  return value;
}

void WriteString(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const size_t bad = FindInvalidUtf8(text);
    for (const char c : text.substr(0, bad)) {
      if (c == '"' || c == '\\') {
        out += {'\\', c};
      } else if (c == '\n') {
        out += "\\n";
      } else if (static_cast<unsigned char>(c) < 0x20) {
        out += fmt::format("\\u{:04x}", static_cast<int>(c));
      } else {
        out += c;
      }
    }
    if (bad == std::string_view::npos) break;
    out += "\\ufffd";
    text.remove_prefix(bad + 1);
  }
  out += '"';
}

void Write(std::string& out, const Json& value, int indent, int depth) {
  if (!value.is_array() && !value.is_object()) {
    if (value.is_string()) return WriteString(out, value.text);
    out += value.is_number() ? value.text
           : value.is_null() ? "null"
           : value.boolean   ? "true"
                             : "false";
    return;
  }
  const auto new_line = [&](int level) {
    if (indent > 0) out.append("\n").append(static_cast<size_t>(indent) * level, ' ');
  };
  const size_t count = value.is_array() ? value.items.size() : value.members.size();
  out += value.is_array() ? '[' : '{';
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) out += indent > 0 ? "," : ", ";
    new_line(depth + 1);
    if (value.is_object()) {
      WriteString(out, value.members[i].key);
      out += ": ";
    }
    Write(out, value.is_array() ? value.items[i] : value.members[i].value, indent, depth + 1);
  }
  if (count > 0) new_line(depth);
  out += value.is_array() ? ']' : '}';
}

}  // namespace

Json::Json(double value) {
  if (!std::isfinite(value)) return;
  kind = Kind::kNumber;
  text = fmt::format("{}", value);
}

Json Json::Array() {
  Json array;
  array.kind = Kind::kArray;
  return array;
}

Json Json::Array(const std::vector<std::string>& strings) {
  Json array = Array();
  array.items.assign(strings.begin(), strings.end());
  return array;
}

Json Json::Object() {
  Json object;
  object.kind = Kind::kObject;
  return object;
}

Json& Json::Add(std::string key, Json value) {
  members.push_back({std::move(key), {}, std::move(value)});
  return *this;
}

Json& Json::Push(Json value) {
  items.push_back(std::move(value));
  return *this;
}

const char* Json::KindName() const {
  constexpr const char* kNames[] = {"null",     "a boolean", "a number",
                                    "a string", "an array",  "an object"};
  return kNames[static_cast<int>(kind)];
}

const Json* Json::Find(std::string_view key) const {
  for (const JsonMember& member : members) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Json& Json::At(std::string_view key) {
  for (JsonMember& member : members) {
    if (member.key == key) return member.value;
  }
  return Add(std::string(key), {}).members.back().value;
}

Json& Json::Set(std::string_view key, Json value) { return At(key) = std::move(value); }

const Json& Json::operator[](std::string_view key) const {
  static const Json kAbsent;
  const Json* found = Find(key);
  return found != nullptr ? *found : kAbsent;
}

std::optional<int64_t> Json::AsInt() const {
  const std::optional<uint64_t> magnitude = is_number() ? ExactMagnitude(text) : std::nullopt;
  const bool negative = text.starts_with('-');
  constexpr uint64_t kMax = std::numeric_limits<int64_t>::max();
  if (!magnitude || *magnitude > kMax + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - *magnitude : *magnitude);
}

std::optional<uint64_t> Json::AsUint() const {
  const std::optional<uint64_t> magnitude = is_number() ? ExactMagnitude(text) : std::nullopt;
  if (!magnitude || (text.starts_with('-') && *magnitude != 0)) return std::nullopt;
  return magnitude;
}

std::optional<double> Json::AsDouble() const {
  double value = 0;
  if (!is_number() ||
      std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    return std::nullopt;
  }
  return value;
}

std::string WriteJson(const Json& value, int indent) {
  std::string out;
  Write(out, value, indent, 0);
  return out;
}

}  // namespace databuild
