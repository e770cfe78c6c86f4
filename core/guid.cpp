#include "core/guid.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace databuild {

std::optional<int> Audience::Rank(Specialization authored) const {
  if (authored.platform != 0 && authored.platform != platform) return std::nullopt;
  if (authored.region != 0 && authored.region != region) return std::nullopt;
  int nearness = 0;
  if (authored.locale != 0) {
    const auto fallback = std::ranges::find(fallbacks, authored.locale);
    if (fallback == fallbacks.end() && authored.locale != locale) return std::nullopt;
    nearness = static_cast<int>(fallback - fallbacks.begin()) + 1;
  }
  return nearness * 4 + (authored.region != 0 ? 2 : 0) + (authored.platform != 0 ? 1 : 0);
}

std::optional<Guid> Guid::Parse(std::string_view text) {
  if (text.size() != 18 || !text.starts_with("0x")) return std::nullopt;
  Guid guid;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + 2, end, guid.value, 16).ptr != end) return std::nullopt;
  return guid;
}

std::string Guid::ToString() const { return fmt::format("0x{:016x}", value); }

}  // namespace databuild
