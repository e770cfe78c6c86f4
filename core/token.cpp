#include "core/token.h"

#include <algorithm>

#include "core/platform/system.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {

Result<std::string> ReadToken(const std::string& file, const char* variable) {
  constexpr size_t kLargestTokenFile = size_t{64} << 10;
  std::string text = EnvironmentVariable(variable);
  if (!file.empty()) {
    DB_ASSIGN(const Bytes bytes, ReadSettingsFile(file));
    if (bytes.size() > kLargestTokenFile)
      return Error(codes::kBadToken, "the file is too large to be a token", "give the token alone")
          .In(file);
    const Result<std::string> read = NormalizeText(bytes);
    if (!read.ok()) return read.error().In(file);
    text = *read;
  }
  const std::string token(Trim(text));
  if (std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) return token;
  return Error(codes::kBadToken, "the token holds spaces, or characters that are not ASCII",
               "give the token alone, without its role")
      .In(file);
}

std::string_view BearerToken(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (AsciiLower(authorization.substr(0, kScheme.size())) != kScheme) return {};
  return Trim(authorization.substr(kScheme.size()));
}

}  // namespace databuild
