#include "databuild/source/sidecar.h"

#include <algorithm>

#include "core/configuration.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

std::string TextOf(ByteView bytes) {
  Result<std::string> text = NormalizeText(bytes);
  return text.ok() ? *std::move(text) : std::string(bytes);
}

bool HasGuard(std::string_view text) {
  constexpr std::string_view kKey = "stage";
  for (size_t at = text.find(kKey); at != std::string_view::npos; at = text.find(kKey, at + 1)) {
    const std::string_view rest = text.substr(at + kKey.size());
    const size_t value = std::min(rest.find_first_not_of("\"' \t=:"), rest.size());
    if (rest.substr(0, value).find_first_of("=:") == std::string_view::npos) continue;
    for (const Environment early : {Environment::kDevelopment, Environment::kFuture}) {
      if (rest.substr(value).starts_with(EnvironmentName(early))) return true;
    }
  }
  return text.find("exclude_regions") != std::string_view::npos;
}

}  // namespace

bool MentionsGuard(ByteView text) { return HasGuard(TextOf(text)); }

bool IsAnotherEngines(ByteView sidecar) {
  if (sidecar.empty()) return false;
  const std::string text = TextOf(sidecar);
  const std::string_view start = Trim(text);
  // Unity's YAML, Cocos' JSON, Bevy's RON, and XML. No TOML starts in any of these ways.
  constexpr std::string_view kStarts[] = {
      "fileFormatVersion:", "%YAML", "---", "{", "(", "//", "/*", "<", "#![enable"};
  return std::ranges::any_of(kStarts, [&](auto each) { return start.starts_with(each); }) &&
         !HasGuard(text);
}

}  // namespace databuild
