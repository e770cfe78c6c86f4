#include "builders/spreadsheet/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace databuild {
namespace {

constexpr std::string_view kMarks = ",.";

char OtherMark(char mark) { return mark == ',' ? '.' : ','; }

bool IsDigits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

struct WrittenNumber {
  bool negative = false;
  /// Digits and marks, with any other separator of thousands as `'`.
  std::string body;
  int exponent = 0;
};

std::optional<WrittenNumber> SplitNumber(std::string_view cell) {
  constexpr std::pair<std::string_view, char> kSigns[] = {
      {"\u2212", '-'}, {"\u00A0", ' '}, {"\u202F", ' '}, {"\u2019", ' '}, {"'", ' '}};
  std::string plain(cell);
  for (const auto& [sign, meaning] : kSigns) {
    for (size_t at = 0; (at = plain.find(sign, at)) != std::string::npos;)
      plain.replace(at, sign.size(), 1, meaning);
  }
  std::string_view text = Trim(plain);
  WrittenNumber number{text.starts_with('-')};
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.ends_with('%')) {
    text = Trim(text.substr(0, text.size() - 1));
    number.exponent = -2;
  } else if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const std::string_view power = text.substr(e + (text.substr(e + 1).starts_with('+') ? 2 : 1));
    const auto [end, fault] = std::from_chars(power.begin(), power.end(), number.exponent);
    if (fault != std::errc() || end != power.end()) return std::nullopt;
    text = text.substr(0, e);
  }
  if (text.find_first_of("0123456789") == std::string_view::npos ||
      text.find_first_not_of("0123456789,. ") != std::string_view::npos)
    return std::nullopt;
  number.body = text;
  std::ranges::replace(number.body, ' ', '\'');
  return number;
}

// Its digits, if any separators stand between thousands. India's have pairs above the first.
std::optional<std::string> Ungrouped(std::string whole, char mark) {
  std::ranges::replace(whole, '\'', mark);
  const std::vector<std::string_view> groups = Split(whole, mark);
  if (!std::ranges::all_of(groups, IsDigits)) return std::nullopt;
  if (groups.size() == 1) return whole;
  const auto is_inner = [](std::string_view group) {
    return group.size() == 2 || group.size() == 3;
  };
  if (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' ||
      groups.back().size() != 3 || !std::all_of(groups.begin() + 1, groups.end(), is_inner))
    return std::nullopt;
  std::erase(whole, mark);
  return whole;
}

// With `decimal` as the decimal mark.
std::optional<std::string> Reading(const WrittenNumber& number, char decimal) {
  const size_t point = std::min(number.body.find(decimal), number.body.size());
  const std::optional<std::string> whole =
      Ungrouped(number.body.substr(0, point), OtherMark(decimal));
  const std::string fraction = number.body.substr(std::min(point + 1, number.body.size()));
  if (!whole || !IsDigits(fraction)) return std::nullopt;
  const size_t first = whole->find_first_not_of('0');
  return fmt::format("{}{}{}{}{}", number.negative ? "-" : "",
                     first == std::string::npos ? "0" : whole->substr(first),
                     fraction.empty() ? "" : ".", fraction,
                     number.exponent != 0 ? fmt::format("e{}", number.exponent) : "");
}

}  // namespace

void NumberStyle::Observe(std::string_view cell) {
  const std::optional<WrittenNumber> number = SplitNumber(cell);
  for (const char mark : kMarks) {
    if (number && Reading(*number, mark) && !Reading(*number, OtherMark(mark))) seen_.insert(mark);
  }
}

std::optional<char> NumberStyle::DecimalMark(char written, bool is_whole) const {
  if (!seen_.empty()) return seen_.size() == 1 ? std::optional(*seen_.begin()) : std::nullopt;
  // Excel takes semicolons where commas are decimal, but so does Switzerland, and LibreOffice
  // takes commas everywhere. So only a reading that fits the field and the delimiter is safe.
  const char usual = delimiter_ == ';' ? ',' : '.';
  return (written == usual) != is_whole ? std::optional(usual) : std::nullopt;
}

Result<std::string> NumberStyle::Read(std::string_view cell, bool is_whole) const {
  const std::optional<WrittenNumber> number = SplitNumber(cell);
  if (!number) return std::string();
  if (is_whole && number->exponent > 0) {
    return Error(codes::kSheetCell, fmt::format("'{}' may have lost digits", cell),
                 "format the column as text or as whole numbers, and enter it again");
  }
  const std::optional<std::string> by_comma = Reading(*number, ',');
  const std::optional<std::string> by_point = Reading(*number, '.');
  if (!by_comma || !by_point || by_comma == by_point)
    return by_comma.value_or(by_point.value_or(""));
  const char written = number->body[number->body.find_first_of(kMarks)];
  if (const std::optional<char> mark = DecimalMark(written, is_whole))
    return *mark == ',' ? *by_comma : *by_point;
  return Error(codes::kSheetCell, fmt::format("'{}' may be {} or {}", cell, *by_comma, *by_point),
               "save it without separators of thousands, or with one more decimal place");
}

}  // namespace databuild
