#include "core/date.h"

#include <fmt/core.h>

#include <charconv>
#include <chrono>

#include "core/platform/system.h"

namespace databuild {

Status CheckDate(std::string_view text) {
  const auto number = [&](size_t start, size_t digits) {
    unsigned value = 0;
    const char* end = text.data() + start + digits;
    return std::from_chars(text.data() + start, end, value).ptr == end ? value : 0;
  };
  if (text.size() == 10 && text[4] == '-' && text[7] == '-' && number(0, 4) > 0) {
    const std::chrono::year year(static_cast<int>(number(0, 4)));
    if ((year / std::chrono::month(number(5, 2)) / std::chrono::day(number(8, 2))).ok()) return {};
  }
  return Error(codes::kBadDate, fmt::format("'{}' is not a date", text),
               "write a day as YYYY-MM-DD, such as 2027-03-01");
}

std::string Today() {
  const std::chrono::sys_time<std::chrono::nanoseconds> now{std::chrono::nanoseconds(WallClock())};
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(now));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

}  // namespace databuild
