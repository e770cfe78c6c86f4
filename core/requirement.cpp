#include "core/requirement.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "core/text.h"

namespace databuild {
namespace {

std::optional<double> AsNumber(const SettingValue& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

SettingValue ParseValue(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  double real = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, real).ptr == end && std::isfinite(real)) return real;
  if (const std::optional<int64_t> size = ParseSize(text)) return *size;
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    text = text.substr(1, text.size() - 2);
  }
  return std::string(text);
}

}  // namespace

std::optional<int64_t> ParseSize(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},     {"b", 1},        {"kb", 1e3},     {"mb", 1e6},
      {"gb", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  const std::string unit = AsciiLower(Trim(text.substr(rest - text.data())));
  for (const auto& [name, factor] : kUnits) {
    if (unit == name && number * factor < 0x1p62) return static_cast<int64_t>(number * factor);
  }
  return std::nullopt;
}

Result<Requirement> Requirement::Parse(std::string_view text) {
  const size_t start = std::min(text.find_first_of("=!<>"), text.size());
  const size_t end = std::min(text.find_first_not_of("=!<>", start), text.size());
  const std::string_view value = Trim(text.substr(end));
  Requirement parsed{std::string(Trim(text.substr(0, start))),
                     std::string(text.substr(start, end - start))};
  const std::string& op = parsed.comparison;
  const bool orders = op == "<" || op == "<=" || op == ">" || op == ">=";
  if (!value.empty()) parsed.value = ParseValue(value);
  if (parsed.fact.empty() || parsed.fact.find(' ') != std::string::npos || value.empty() ||
      !(orders ? AsNumber(parsed.value).has_value() : op == "==" || op == "!=")) {
    return Error(codes::kBadRequirement, fmt::format("'{}' is not a requirement", text),
                 "write a fact, a comparison and a value, such as \"width <= 128\" or \"normal_map "
                 "== true\"");
  }
  return parsed;
}

bool Requirement::IsMetBy(const SettingValue& actual) const {
  const std::optional<double> left = AsNumber(actual);
  const std::optional<double> right = AsNumber(value);
  const bool equal = left && right ? *left == *right : actual == value;
  if (comparison == "==" || comparison == "!=") return equal == (comparison == "==");
  if (!left || !right) return false;
  return equal ? comparison.ends_with('=') : (*left < *right) == comparison.starts_with('<');
}

std::string Requirement::ToString() const {
  return fmt::format("{} {} {}", fact, comparison, databuild::ToString(value));
}

}  // namespace databuild
