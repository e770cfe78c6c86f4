#include "builders/model/mention.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace databuild::model {

Request ImageRequest(std::string name, Position at, IfMissing if_missing) {
  constexpr std::array kForeignSuffixes = {".avif", ".gif", ".ktx"};
  const std::string lower = AsciiLower(name);
  const bool foreign = std::ranges::any_of(
      kForeignSuffixes, [&](const char* suffix) { return lower.ends_with(suffix); });
  return {.kind = LinkKind::kReference,
          .name = std::move(name),
          .at = at,
          .if_missing = if_missing,
          .type = foreign ? "" : "Texture"};
}

}  // namespace databuild::model
