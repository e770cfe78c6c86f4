#include "worker/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/platform/file.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/token.h"

namespace databuild {
namespace {

constexpr size_t kShortestToken = 16;
constexpr std::array<std::string_view, 4> kRoleNames = {"", "read", "execute", "write"};

}  // namespace

std::string_view RoleName(Role role) { return kRoleNames.at(static_cast<size_t>(role)); }

Result<Tokens> Tokens::Load(const std::string& file) {
  Tokens tokens;
  if (file.empty()) return tokens;
  DB_ASSIGN(const Bytes bytes, ReadFile(file));
  const Result<std::string> text = NormalizeText(bytes);
  if (!text.ok()) return text.error().In(file);
  // No message quotes a line, which may hold a token.
  const auto refuse = [&](const std::string& cause, uint32_t line) {
    return Error(codes::kBadToken, cause,
                 "write `read`, `execute` or `write`, a space, and the output of `openssl rand "
                 "-hex 32`",
                 {line, 1})
        .In(file);
  };
  uint32_t number = 0;
  for (std::string_view line : Split(*text, '\n')) {
    ++number;
    line = Trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t space = std::min(line.find_first_of(" \t"), line.size());
    const auto role = std::ranges::find(kRoleNames, AsciiLower(line.substr(0, space)));
    const std::string_view token = Trim(line.substr(space));
    if (role == kRoleNames.end()) return refuse("the line does not start with a role", number);
    if (token.size() < kShortestToken ||
        !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
      return refuse(
          fmt::format("a token is {} or more ASCII characters, with no space", kShortestToken),
          number);
    }
    if (!tokens.roles_.emplace(Sha256(token), static_cast<Role>(role - kRoleNames.begin()))
             .second) {
      return refuse("an earlier line has the same token", number);
    }
  }
  if (tokens.roles_.empty()) return refuse("the file lists no token", 1);
  return tokens;
}

Role Tokens::RoleOf(std::string_view authorization) const {
  if (roles_.empty()) return Role::kWrite;
  const auto found = roles_.find(Sha256(BearerToken(authorization)));
  return found == roles_.end() ? Role::kNone : found->second;
}

}  // namespace databuild
