#include "databuild/project/locale_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace databuild {
namespace {

// In gettext's order, but the farthest first: sr, sr_rs and sr@latin for sr_RS@latin.
std::vector<std::string> BroaderNames(std::string_view name) {
  const std::string loose = LooseName(name);
  const size_t at = std::min(loose.find('@'), loose.size());
  std::vector<std::string> names;
  for (size_t end = 1; end <= at; ++end) {
    if (end == at || loose[end] == '_') names.push_back(loose.substr(0, end));
  }
  const size_t unmodified = at < loose.size() ? names.size() : 0;
  for (size_t i = 0; i < unmodified; ++i) names.push_back(names[i] + loose.substr(at));
  std::erase(names, loose);
  return names;
}

}  // namespace

std::string LooseName(std::string_view text) {
  std::string loose = AsciiLower(text);
  std::ranges::replace(loose, '-', '_');
  return loose;
}

std::vector<uint8_t> FallbacksOf(const Axis& locales, uint8_t locale) {
  std::vector<uint8_t> fallbacks;
  for (const std::string& name : BroaderNames(locales.NameOf(locale))) {
    for (const Axis::Value& value : locales.values) {
      if (LooseName(value.name) == name) fallbacks.push_back(value.number);
    }
  }
  return fallbacks;
}

std::optional<Diagnostic> CheckFallbackIsDeclared(const Axis& locales, std::string_view file_name) {
  const size_t at = file_name.find('@', 1);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view tag = Split(file_name.substr(at + 1), '.').front();
  for (const Axis::Value& locale : locales.values) {
    if (std::ranges::count(BroaderNames(locale.name), LooseName(tag)) == 0) continue;
    return Warning(
        codes::kBadTags,
        fmt::format("'{}' is not a declared locale, so {} does not fall back on this file", tag,
                    locale.name),
        fmt::format("declare '{}' under [locales]", tag));
  }
  return std::nullopt;
}

}  // namespace databuild
