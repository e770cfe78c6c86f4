#include "core/guid.h"

#include <fmt/core.h>

#include <charconv>

namespace databuild {

std::optional<Guid> Guid::Parse(std::string_view text) {
  if (text.size() != 18 || !text.starts_with("0x")) return std::nullopt;
  Guid guid;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + 2, end, guid.value, 16).ptr != end) return std::nullopt;
  return guid;
}

std::string Guid::ToString() const { return fmt::format("0x{:016x}", value); }

}  // namespace databuild
